-- The link from an order to the team's tracer.

-- Every byte but the unreserved characters becomes %XX, so the text is data in a path, a query or a fragment.
create or replace function payops.url_escape(value text) returns text
language sql stable set search_path = pg_catalog, pg_temp as $$
    select string_agg(case when c collate "C" ~ '^[A-Za-z0-9._~-]$' then c
        else upper(regexp_replace(encode(convert_to(c, 'UTF8'), 'hex'), '..', '%\&', 'g')) end, '' order by n)
    from string_to_table(value, null) with ordinality t (c, n)
$$;

-- A browser reads "." and ".." as steps in the path however they are escaped, so those ids get no link.
create or replace function payops.trace_link(order_id text) returns table (url text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select replace(template, '{trace_id}', payops.url_escape(o.trace_id))
    from payops.setting('trace_url') template, payops.orders_by_id(array[order_id]) o
    where strpos(template, '{trace_id}') > 0 and o.trace_id not in ('', '.', '..') and length(o.trace_id) <= 500
$$;

grant execute on function payops.trace_link(text) to payops_viewer;
