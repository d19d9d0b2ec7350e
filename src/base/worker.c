#include "base/worker.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUE_LENGTH = 8 };

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t submitted, done;
    bool stopping;
    struct errand {
        void (*call)(void *context);
        void *context;
    } queue[QUEUE_LENGTH];
};

static void *serve(void *context) {
    struct worker *worker = context;
    pthread_mutex_lock(&worker->lock);
    while (!worker->stopping || worker->done < worker->submitted) {
        if (worker->done == worker->submitted) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        struct errand errand = worker->queue[worker->done % QUEUE_LENGTH];
        pthread_mutex_unlock(&worker->lock);
        errand.call(errand.context);
        pthread_mutex_lock(&worker->lock);
        worker->done++;
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

struct worker *worker_start(void) {
    struct worker *worker = allocate(1, sizeof *worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    int error = pthread_create(&worker->thread, NULL, serve, worker);
    if (error) {
        fprintf(stderr, "smearctl: cannot start a thread: %s\n", strerror(error));
        abort();
    }
    return worker;
}

uint64_t worker_submit(struct worker *worker, void (*call)(void *context), void *context) {
    pthread_mutex_lock(&worker->lock);
    while (worker->submitted - worker->done == QUEUE_LENGTH)
        pthread_cond_wait(&worker->changed, &worker->lock);
    worker->queue[worker->submitted % QUEUE_LENGTH] = (struct errand){call, context};
    uint64_t ticket = ++worker->submitted;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    return ticket;
}

uint64_t worker_last_ticket(struct worker *worker) {
    pthread_mutex_lock(&worker->lock);
    uint64_t ticket = worker->submitted;
    pthread_mutex_unlock(&worker->lock);
    return ticket;
}

void worker_wait(struct worker *worker, uint64_t ticket) {
    pthread_mutex_lock(&worker->lock);
    while (worker->done < ticket)
        pthread_cond_wait(&worker->changed, &worker->lock);
    pthread_mutex_unlock(&worker->lock);
}

void worker_finish(struct worker *worker) {
    worker_wait(worker, worker_last_ticket(worker));
}

void worker_stop(struct worker *worker) {
    pthread_mutex_lock(&worker->lock);
    worker->stopping = true;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}
