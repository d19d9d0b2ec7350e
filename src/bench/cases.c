#include "bench/cases.h"

#include "base/memory.h"

/* Smearing that nothing uses is skipped. */
#define USED(stage) stage "<plaquette/>"
#define NOISE(attributes, stages) "<source type='z4' seed='1' " attributes ">" stages "</source>"
#define POINT(stages) "<source type='point' at='0 0 0 0'>" stages "</source>"
#define WUPPERTAL(attributes) "<wuppertal alpha='0.25' steps='50' " attributes "/><norm/>"

const struct bench_case bench_cases[] = {
    {"ape", USED("<ape alpha='0.5' steps='25'/>"), "ape", 25, 6, 0, false},
    {"ape-4d", USED("<ape alpha='0.5' steps='25' links='all'/>"), "ape", 25, 8, 0, false},
    {"ape-max-trace", USED("<ape alpha='0.5' steps='25' projection='max-trace'/>"), "ape", 25, 6, 0, false},
    {"stout", USED("<stout rho='0.1' steps='25'/>"), "stout", 25, 6, 0, false},
    {"stout-4d", USED("<stout rho='0.1' steps='25' links='all'/>"), "stout", 25, 8, 0, false},
    {"stout-improved", USED("<stout rho='0.06' epsilon='-0.25' steps='10' links='all'/>"), "stout", 10, 8, 0,
     false},
    {"hyp", USED("<hyp alpha1='0.75' alpha2='0.6' alpha3='0.3' steps='4'/>"), "hyp", 4, 8, 0, false},
    {"hyp-time", USED("<hyp alpha1='1' alpha2='1' alpha3='0.5' steps='4' links='time'/>"), "hyp", 4, 5, 0,
     false},
    {"hex", USED("<hex alpha1='0.75' alpha2='0.6' alpha3='0.3' steps='4'/>"), "hex", 4, 8, 0, false},
    {"flow", "<flow time='0.5' step='0.02' every='25'/>", "flow", 25, 40, 0, false},
    {"flow-symanzik", "<flow action='symanzik' time='0.1' step='0.02' every='5'/>", "flow", 5, 40, 0, false},
    {"flow-zeuthen", "<flow action='zeuthen' time='0.1' step='0.02' every='5'/>", "flow", 5, 40, 0, false},
    {"coulomb-gauge", "<gauge-fix type='coulomb'/>", "gauge-fix", 1, 8, 0, false},
    {"landau-gauge", "<gauge-fix type='landau'/>", "gauge-fix", 1, 8, 0, false},
    {"eigenvectors", "<eigenvectors count='16'/>", "eigenvectors", 1, 3, 16, false},
    {"plaquette", "<repeat times='10'><plaquette/></repeat>", "plaquette", 10, 4, 0, false},
    {"polyakov", "<plaquette/><polyakov/>", "polyakov", 1, 1, 0, false},
    {"topology", "<repeat times='10'><topology/></repeat>", "topology", 10, 4, 0, false},
    {"wilson-loops", "<wilson-loops max-r='2' max-t='2'/>", "wilson-loops", 4, 4, 0, false},
    {"point-source", POINT(WUPPERTAL("")), "wuppertal", 1, 150, 300, true},
    {"wuppertal-colour", NOISE("spins='1'", WUPPERTAL("")), "wuppertal", 50, 3, 2, false},
    {"wuppertal-dirac", NOISE("", WUPPERTAL("")), "wuppertal", 50, 3, 8, false},
    {"wuppertal-momentum", NOISE("", WUPPERTAL("momentum='1 1 1'")), "wuppertal", 50, 3, 8, false},
    {"wuppertal-short", NOISE("", "<wuppertal alpha='0.25' steps='5'/><norm/>"), "wuppertal", 5, 3, 8, false},
    {"jacobi", NOISE("", "<jacobi kappa='0.2' steps='50'/><norm/>"), "jacobi", 50, 3, 12, false},
    {"noise", NOISE("", "<norm/>"), "source", 1, 0, 4, false},
    {"norm", NOISE("", "<norm/>"), "norm", 1, 0, 4, false},
    {"overlap", NOISE("", "<overlap/>"), "overlap", 1, 0, 8, false},
    {"radius", POINT("<radius/>"), "radius", 1, 0, 3, true},
    {"write-gauge", "<write-gauge file='{name}'/>", NULL, 1, 12, 0, false},
    {"write-source", POINT("<write-source file='{name}'/>"), "write-source", 1, 0, 48, true},
};

const size_t bench_case_count = COUNT_OF(bench_cases);
