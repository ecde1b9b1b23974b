-- History in bulk, for benchmarks: the rows that the core's functions would have written, made a day at a time by
-- set-based statements. It lies before the closed month, is all settled, and has no statements.

-- The numbers of a day's orders are those from `first` up to `first + orders`.
create table demo.history_day (
    date date primary key,
    first bigint not null,
    orders bigint not null
);

create unlogged table demo.customer (
    currency text not null,
    number integer not null,
    account text not null,
    name text not null,
    primary key (currency, number)
);

-- Built once at the end, which is several times quicker than row by row.
create table demo.dropped_index (definition text not null);

-- One day's orders, and the legs of their journals.
create unlogged table demo.past_sale (
    like pay.order,
    number bigint not null,
    merchant text not null,
    ended_at timestamptz not null,
    refund_id text collate "C",
    refund_ref text,
    refund_fee numeric,
    refund_asked_at timestamptz,
    refunded_at timestamptz
);

create unlogged table demo.past_leg (
    at timestamptz not null,
    journal bigint not null,
    place integer not null,
    account_id text collate "C" not null,
    credit numeric not null,
    currency text not null,
    kind text not null,
    ref text not null
);

-- Takes `count` numbers of a sequence, and returns the first.
create function demo.take_numbers(sequence regclass, count bigint) returns bigint
language sql volatile
return setval(sequence, nextval(sequence) + count) - count;

create procedure demo.open_history(orders bigint, first_day date, days integer)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    customers constant integer := greatest(orders / 40, 10);
    first_user constant bigint := demo.take_numbers('pay.user_number', 2 * customers);
    first_account constant bigint := demo.take_numbers('pay.account_number', 2 * customers);
    -- Above the numbers of the week's sales, from which chances and references are drawn too.
    first_order constant bigint := setval('pay.order_number', 10000 + orders) - orders;
    index record;
begin
    insert into demo.history_day (date, first, orders)
    select first_day + day, first_order + orders * day / days, orders * (day + 1) / days - orders * day / days
    from generate_series(0, days - 1) day;

    for index in
        select i.indexrelid::regclass as name, pg_get_indexdef(i.indexrelid) as definition
        from pg_index i join pg_class t on t.oid = i.indrelid
        where t.relnamespace = 'pay'::regnamespace and not i.indisunique
    loop
        insert into demo.dropped_index values (index.definition);
        execute format('drop index %s', index.name);
    end loop;

    with person as (
        select n / 2 as number, c.currency, demo.person(25 + n / 2, c.currency) as name, s.shard,
            pay.short_id('U', s.shard, first_user + n) as owner,
            pay.short_id('A', s.shard, first_account + n) as account
        from generate_series(0, 2 * customers - 1) n
        cross join lateral (select case n % 2 when 0 then 'CNY' else 'USD' end) c (currency)
        cross join lateral (select ((first_user + n / 2) % 100)::smallint) s (shard)
    ), users as (
        insert into pay.user (id, shard, name, created_at) select p.owner, p.shard, p.name, first_day from person p
    ), accounts as (
        insert into pay.account (id, shard, owner, kind, name, currency, debit_normal, balance, held, status, may_pay,
            may_pay_out, version, created_at, updated_at)
        select p.account, p.shard, p.owner, 'wallet', p.name, p.currency, false, 0.00, 0.00, 'active', true, true, 1,
            first_day, first_day
        from person p
    )
    insert into demo.customer select p.currency, p.number, p.account, p.name from person p;
    analyze demo.customer, demo.product, demo.party;
end $$;

-- Everything about a sale happens on its day, so that a day's flows all follow those of the day before.
create procedure demo.draw_past_sales(day demo.history_day)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    first_refund constant bigint := demo.take_numbers('pay.record_number', day.orders) - day.first;
    products constant bigint := (select count(*) from demo.product);
    customers constant bigint := (select max(c.number) + 1 from demo.customer c where c.currency = 'CNY');
begin
    truncate demo.past_sale;
    insert into demo.past_sale (
        number, id, shard, status, version, created_at, updated_at, ended_at, paid_at, amount, charged, currency,
        channel, channel_ref, fee, refunded, clawed_back, payer, payer_name, payee, payee_name, merchant,
        merchant_order_no, subject, trace_id, refund_id, refund_ref, refund_fee, refund_asked_at, refunded_at,
        merchant_fee)
    with terms as materialized (
        select distinct on (m.name) m.name, s.rate, s.fixed, s.minimum, s.cap, s.rounding
        from demo.party m join pay.fee_schedule s on s.account_id in (m.account, '*') and s.currency = m.currency
        where m.role = 'merchant' order by m.name, s.account_id = '*'
    ), drawn as materialized (
        select n as number, p.merchant, p.currency, p.subject, demo.price(n, p.price) as amount,
            demo.channel_for(n, p.currency) as channel, demo.pick(n, 9, customers) as customer,
            day.date::timestamptz + demo.time_of_day((n - day.first + demo.chance(n, 0)) / day.orders) as at,
            (array['failed', 'closed', 'refunded', 'succeeded'])[1
                + width_bucket(demo.chance(n, 1), '{0.05,0.08,0.11}'::float8[])]
                as status
        from generate_series(day.first, day.first + day.orders - 1) n
        join demo.product p on p.number = demo.pick(n, 2, products)
    )
    select d.number, pay.dated_id('P', k.shard, d.number, d.at), k.shard, d.status,
        case d.status when 'closed' then 2 when 'refunded' then 5 else 3 end, d.at,
        coalesce(k.refund_at + interval '20 s', k.ended_at), k.ended_at, case when k.paid then k.ended_at end,
        d.amount, d.amount, d.currency, d.channel,
        case when k.paid then demo.channel_ref(d.channel, 'payment', d.at, d.number) end,
        case when k.paid then demo.fee(d.channel, 'payment', d.amount) end,
        case d.status when 'refunded' then d.amount else 0.00 end, 0.00, c.account, c.name, m.account, m.name, m.owner,
        demo.merchant_order_no(d.at, d.number), d.subject, demo.trace_id(d.number),
        pay.dated_id('R', k.shard, first_refund + d.number, k.refund_at),
        case when k.refund_at is not null then demo.channel_ref(d.channel, 'refund', d.at, d.number) end,
        case when k.refund_at is not null then demo.fee(d.channel, 'refund', d.amount) end,
        k.refund_at, k.refund_at + interval '20 s',
        case when k.paid then pay_base.fee(d.amount, t.rate, t.fixed, t.minimum, t.cap, t.rounding, 2) end
    from drawn d
    join demo.customer c on (c.currency, c.number) = (d.currency, d.customer)
    join demo.party m on m.name = d.merchant
    join terms t on t.name = d.merchant
    cross join lateral (
        select substr(c.account, 2, 2)::smallint, d.status in ('succeeded', 'refunded'), d.at + interval '9 s',
            case d.status when 'refunded' then d.at + ((day.date + 1)::timestamptz - d.at) / 4 end
    ) k (shard, paid, ended_at, refund_at)
    order by d.number;
    analyze demo.past_sale (status, refund_id);
end $$;

create procedure demo.store_past_sales()
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    insert into pay.order (
        id, shard, status, version, created_at, updated_at, paid_at, amount, charged, currency, channel, channel_ref,
        fee, refunded, clawed_back, payer, payer_name, payee, payee_name, merchant_order_no, subject, trace_id,
        merchant_fee)
    select id, shard, status, version, created_at, updated_at, paid_at, amount, charged, currency, channel, channel_ref,
        fee, refunded, clawed_back, payer, payer_name, payee, payee_name, merchant_order_no, subject, trace_id,
        merchant_fee
    from demo.past_sale;

    insert into pay.order_claim (merchant, merchant_order_no, shard, order_id)
    select merchant, merchant_order_no, pay.shard_of_hash(hashtext(merchant_order_no)), id from demo.past_sale;

    insert into pay.refund (
        id, shard, order_id, status, version, created_at, updated_at, refunded_at, amount, charged, currency, channel,
        channel_ref, fee, payer, payee)
    select refund_id, shard, id, 'succeeded', 2, refund_asked_at, refunded_at, refunded_at, amount, charged, currency,
        channel, refund_ref, refund_fee, payer, payee
    from demo.past_sale where refund_id is not null;

    insert into pay.history (id, shard, created_at, entity, ref, event, detail)
    select nextval('pay.history_number'), s.shard, h.at, h.entity, h.ref, h.event, h.detail
    from demo.past_sale s
    cross join lateral (values
        (s.created_at, 'orders', s.id, 'created', null),
        (case when s.status <> 'closed' then s.created_at end, 'orders', s.id, 'pending → processing',
            'routed to ' || s.channel),
        (s.paid_at, 'orders', s.id, 'processing → succeeded', s.channel || ' ' || s.channel_ref),
        (case s.status when 'failed' then s.ended_at end, 'orders', s.id, 'processing → failed', null),
        (case s.status when 'closed' then s.ended_at end, 'orders', s.id, 'pending → closed', null),
        (s.refund_asked_at, 'refunds', s.refund_id, 'created', null),
        (s.refund_asked_at, 'orders', s.id, 'succeeded → refund_pending', s.refund_id),
        (s.refunded_at, 'refunds', s.refund_id, 'processing → succeeded', s.channel || ' ' || s.refund_ref),
        (s.refunded_at, 'orders', s.id, 'refund_pending → refunded', s.refund_id)
    ) h (at, entity, ref, event, detail)
    where h.at is not null;

    insert into pay.message (id, shard, created_at, updated_at, version, attempts, status, ref, topic, payload)
    select pay.dated_id('M', s.shard, nextval('pay.record_number'), m.at), s.shard, m.at, m.at, 2, 1, 'sent', m.ref,
        m.entity || '.' || m.status,
        jsonb_build_object('id', m.ref, 'status', m.status, 'order_id', s.id, 'merchant_order_no', s.merchant_order_no,
            'payer', s.payer, 'payee', s.payee, 'amount', s.amount::text, 'currency', s.currency)
    from demo.past_sale s
    cross join lateral (values
        (s.ended_at, 'order', s.id, case when s.paid_at is null then s.status else 'succeeded' end),
        (s.refunded_at, 'refund', s.refund_id, 'succeeded')
    ) m (at, entity, ref, status)
    where m.at is not null;
end $$;

-- A sale has up to three journals: its payment, the start of its refund, and the end of that.
create procedure demo.journal_past_sales(day demo.history_day)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    first_journal constant bigint := demo.take_numbers('pay.journal_number', 3 * day.orders) - 3 * day.first;
begin
    insert into pay.posting (posted_at, journal_id, shard, ref, kind, channel, currency, amount)
    select p.at, first_journal + 3 * s.number + p.journal, s.shard, p.ref, p.kind, s.channel, s.currency, s.amount
    from demo.past_sale s
    cross join lateral (values (s.paid_at, 0, s.id, 'payment'), (s.refunded_at, 2, s.refund_id, 'refund'))
        p (at, journal, ref, kind)
    where p.at is not null;

    truncate demo.past_leg;
    insert into demo.past_leg (at, journal, place, account_id, credit, currency, kind, ref)
    with sale as materialized (
        select s.*, pay.receivable_id(s.id, s.currency, s.channel) as receivable,
            pay.platform_id(s.id, s.currency, 'fees') as fees, pay.platform_id(s.id, s.currency, 'earned') as earned,
            case when s.refund_id is not null then pay.platform_id(s.id, s.currency, 'refunds') end as payable
        from demo.past_sale s where s.paid_at is not null
    )
    select e.at, first_journal + 3 * s.number + e.journal, e.place, l.account_id, l.credit, s.currency, e.kind, e.ref
    from sale s
    cross join lateral (values
        (s.paid_at, 0, 1, s.receivable, s.payee, s.amount, 'payment', s.id),
        (s.paid_at, 0, 2, s.fees, s.receivable, s.fee, 'fee', s.id),
        (s.paid_at, 0, 3, s.payee, s.earned, s.merchant_fee, 'merchant_fee', s.id),
        (s.refund_asked_at, 1, 0, s.earned, s.payee, s.merchant_fee, 'merchant_fee', s.refund_id),
        (s.refund_asked_at, 1, 1, s.payee, s.payable, s.amount, 'refund', s.refund_id),
        (s.refunded_at, 2, 1, s.payable, s.receivable, s.amount, 'refund', s.refund_id),
        (s.refunded_at, 2, 2, s.fees, s.receivable, s.refund_fee, 'fee', s.refund_id)
    ) e (at, journal, place, debit, credit, amount, kind, ref)
    cross join lateral (values (e.debit, -e.amount), (e.credit, e.amount)) l (account_id, credit)
    where e.at is not null and e.amount <> 0;
    analyze demo.past_leg (account_id);
end $$;

create procedure demo.post_past_legs()
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    first_flow constant bigint := demo.take_numbers('pay.flow_number', (select count(*) from demo.past_leg)) - 1;
begin
    insert into pay.account
    select a.* from (select distinct account_id from demo.past_leg) l
    cross join pay.unused_account(l.account_id) a
    where a.id is not null
    on conflict do nothing;

    with used as materialized (
        select a.id, a.shard, a.debit_normal, a.balance, a.kind, a.channel
        from (select distinct account_id from demo.past_leg) l cross join pay.find_account(l.account_id) a
    ), numbered as (
        select l.*, a.shard, a.balance, case when a.debit_normal then -l.credit else l.credit end as amount,
            a.kind as account_kind, case a.kind when 'receivable' then a.channel end as channel,
            first_flow + row_number() over (order by l.at, l.journal, l.place) as number
        from demo.past_leg l join used a on a.id = l.account_id
    ), flow as (
        insert into pay.flow (id, shard, created_at, journal_id, debit, account_id, kind, ref, currency, amount,
            balance_after, account_kind, channel)
        select pay.serial_id('F', shard, number), shard, at, journal, credit < 0, account_id, kind, ref, currency,
            amount, balance + sum(amount) over (partition by account_id order by number rows unbounded preceding),
            account_kind, channel
        from numbered
        order by number
        returning account_id, shard, amount, created_at
    )
    update pay.account a set balance = a.balance + f.amount, moved_at = f.last
    from (select account_id, shard, sum(amount) as amount, max(created_at) as last from flow
        group by account_id, shard) f
    where (a.id, a.shard) = (f.account_id, f.shard);
end $$;

create procedure demo.load_history(date date)
language plpgsql set search_path = pg_catalog, pg_temp set work_mem = '128MB' as $$
declare
    day demo.history_day := (select d from demo.history_day d where d.date = load_history.date);
begin
    perform demo.set_clock(day.date);
    call demo.draw_past_sales(day);
    call demo.store_past_sales();
    call demo.journal_past_sales(day);
    call demo.post_past_legs();
end $$;

create procedure demo.close_history()
language plpgsql set search_path = pg_catalog, pg_temp set maintenance_work_mem = '512MB' as $$
declare
    statement text;
begin
    for statement in select d.definition from demo.dropped_index d loop
        execute statement;
    end loop;
end $$;
