-- A run gets the queries of all its days in one call.
drop function if exists payops.run_queries(bigint, date);
drop function if exists payops.day_queries(text, text, date);
