-- Settings, and the source contract: the shape in which the rest of payops sees each view of payops_source.

create table payops.setting (
    name text primary key,
    value text,
    about text not null
);

insert into payops.setting values
    ('environment', 'PRODUCTION', 'The name that stands on every screen'),
    ('display_zone', null, 'The time zone in which times are shown; if null, that of the host that runs payops'),
    ('source_zone', 'UTC', 'The time zone of the source''s zoneless times');

create type payops.source_orders as (
    id text, created_at timestamptz, status text, state text, amount numeric, currency text, charged numeric,
    channel text, channel_ref text, fee numeric, fee_currency text, paid_at timestamptz, payer text, payee text,
    trace_id text, updated_at timestamptz, version text
);

create type payops.source_refunds as (
    id text, order_id text, created_at timestamptz, status text, state text, amount numeric, currency text,
    charged numeric, channel text, channel_ref text, fee numeric, fee_currency text, refunded_at timestamptz,
    updated_at timestamptz, version text
);

create type payops.source_accounts as (
    id text, currency text, balance numeric, held numeric, name text, owner text, kind text, status text, state text,
    version text
);

create type payops.source_flows as (
    id text, account_id text, created_at timestamptz, amount numeric, currency text, balance_after numeric, ref text
);

create type payops.source_postings as (kind text, ref text, channel text, posted_at timestamptz, amount numeric);

create type payops.source_reservations as (
    id text, created_at timestamptz, status text, state text, xid text, order_id text, account_id text, amount numeric,
    currency text, deadline timestamptz, decision text, updated_at timestamptz, version text
);

create type payops.source_messages as (
    id text, created_at timestamptz, status text, state text, ref text, topic text, attempts integer,
    next_at timestamptz, last_error text, updated_at timestamptz, version text
);

create type payops.source_history as (entity text, ref text, created_at timestamptz, event text, detail text);

create type payops.source_conflicts as (
    id text, created_at timestamptz, kind text, ref text, channel text, channel_ref text, amount numeric, currency text
);

create type payops.source_violations as (invariant text, ref text, detail text);
