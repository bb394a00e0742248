/* A gauge-fixing sweep is defined by a functional to maximise and an update rule for one site. */
#ifndef CORE_GAUGE_CONDITION_H
#define CORE_GAUGE_CONDITION_H

enum gauge_condition { GAUGE_LANDAU, GAUGE_COULOMB, GAUGE_MAG, GAUGE_CONDITIONS };

/* Each comment gives the meaning of the sweep's parameter. */
enum update_rule {
    RULE_OVERRELAX,  /* omega */
    RULE_ANNEAL,     /* a heatbath at this temperature */
    RULE_STOCHASTIC, /* the probability of a reflection in place of the maximum; at 1 it is microcanonical */
    UPDATE_RULES,
};

struct gauge_quality {
    double functional;
    double theta;      /* the mean over sites */
    double theta_site; /* the largest at any site */
};

#endif
