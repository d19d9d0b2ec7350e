/* The scalars of a preconditioned, nonlinear conjugate gradient. D is the gradient, P the preconditioner, and
 * d the direction. It begins as zeros. */
#pragma once

struct descent {
    double beta, step; /* d <- P D + beta d, and the step along -d */
    double slope;      /* <D, d> of the new direction */
    double product;    /* <D, P D> */
};

/* Polak and Ribiere's beta, from <D, P D>, and from the products of D with the last P D and the last d. */
void descent_turn(struct descent *descent, double product, double by_earlier, double by_direction);

/* The step along the direction, without trials. The functional is taken for a sine wave with its slope and
 * curvature, which gives Newton's step near the minimum and a bounded one elsewhere. `amplitude2` is the mean
 * of Tr d^2 where d lives. */
void descent_stride(struct descent *descent, double curvature, double amplitude2);
