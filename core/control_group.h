/* The limits that batch systems and containers set through Linux control groups, version 1 or 2. */
#ifndef CORE_CONTROL_GROUP_H
#define CORE_CONTROL_GROUP_H

/* Each is infinite where there is no limit. */
double get_memory_limit_bytes();
double get_processor_quota();

#endif
