/* Metrics in Prometheus's text format. sql/ops/90_alerts/50_metrics.sql takes the samples. */
#pragma once

#include "payops/db.h"

/* How long a scrape may take, which is Prometheus's own default. */
#define METRICS_TIMEOUT_SECONDS 10

/* Appends all that the database knows, or on failure nothing. */
gboolean metrics_scrape(Db *db, GString *text, GError **error);

/* Appends a gauge of the process's own, which has no labels. */
void metrics_add_gauge(GString *text, const char *name, const char *help, double value);
