/* Usage: qio_read FILE FIELDS LX LY LZ LT > NUMBERS
 * Reads fields through QIO, which verifies their checksums, and prints each on the whole lattice in the
 * host's byte order. test_peers.py compiles it. */
#include <qio.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int extent[4];
static size_t volume = 1, site_bytes;

static int node_number(const int *at) {
    (void)at;
    return 0;
}

static int node_index(const int *at) {
    return at[0] + extent[0] * (at[1] + extent[1] * (at[2] + extent[2] * at[3]));
}

static void get_coords(int *at, int node, int index) {
    (void)node;
    for (int mu = 0; mu < 4; index /= extent[mu++])
        at[mu] = index % extent[mu];
}

static int num_sites(int node) {
    (void)node;
    return (int)volume;
}

static void put_site(char *site, size_t index, int count, void *field) {
    (void)count;
    memcpy((char *)field + index * site_bytes, site, site_bytes);
}

static int print_field(QIO_Reader *reader) {
    QIO_RecordInfo info;
    if (QIO_read_record_info(reader, &info, QIO_string_create()) != QIO_SUCCESS)
        return 0;
    site_bytes = (size_t)QIO_get_typesize(&info) * (size_t)QIO_get_datacount(&info);
    char *field = calloc(volume, site_bytes);
    int word_bytes = *QIO_get_precision(&info) == 'F' ? 4 : 8;
    int ok = QIO_read_record_data(reader, put_site, site_bytes, word_bytes, field) == QIO_SUCCESS &&
             fwrite(field, site_bytes, volume, stdout) == volume;
    free(field);
    return ok;
}

int main(int argc, char **argv) {
    if (argc != 7)
        return 2;
    for (int mu = 0; mu < 4; mu++) {
        extent[mu] = atoi(argv[3 + mu]);
        volume *= (size_t)extent[mu];
    }
    QIO_Layout layout = {node_number,         node_index,  get_coords,       num_sites,
                         .latsize = extent,   .latdim = 4, .volume = volume, .sites_on_node = volume,
                         .number_of_nodes = 1};
    QIO_Iflag flags = {QIO_SERIAL, QIO_UNKNOWN};
    QIO_Reader *reader = QIO_open_read(QIO_string_create(), argv[1], &layout, NULL, &flags);
    int ok = reader != NULL;
    for (int field = 0; ok && field < atoi(argv[2]); field++)
        ok = print_field(reader);
    return !ok;
}
