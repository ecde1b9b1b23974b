-- Money in doubt: what a channel is said to have paid for a payout or refund that we have not booked as paid. It stays
-- in its account, and under its order's cap, from the record's failure until payops has decided. A callback raises a
-- doubt by itself; payops raises the others, and ends both.

-- A doubt about the plan's payout or refund, so far without an amount; all null if the plan has neither.
create or replace function pay.doubt_about(plan pay.plan) returns pay.doubt
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    payout pay.payout := plan.payout;
    refund pay.refund := plan.refund;
    doubt pay.doubt;
begin
    doubt.ref := coalesce(payout.id, refund.id);
    doubt.account_id := coalesce(payout.account_id, refund.payee);
    doubt.shard := pay.account_shard(doubt.account_id);
    doubt.order_id := refund.order_id;
    doubt.currency := coalesce(payout.currency, refund.currency);
    doubt.wallet_part := coalesce(refund.amount - refund.charged, 0);
    doubt.binds := coalesce(payout.status, refund.status) in ('failed', 'closed');
    doubt.adjusted := coalesce(payout.adjusted, refund.adjusted, 0);
    return doubt;
end $$;

-- The caller holds the record's lock, and has posted the account's encumbrance.
create or replace function pay.keep_doubt(doubt pay.doubt) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
    doubt.created_at := pay_base.now();
    insert into pay.doubt values (doubt.*)
    on conflict on constraint doubt_pkey do update set amount = excluded.amount;
end $$;

-- Keeps the doubt that a callback raises. Of a sum in another currency, the record's own amount is in doubt.
create or replace function pay.doubt_callback(plan pay.plan, conflict_id text, result pay.result) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    doubt pay.doubt := pay.doubt_about(plan);
    own pay.result := pay.own_result(plan);
begin
    if doubt.ref is null or own.paid_at is not null then
        return;
    end if;
    doubt.channel := result.channel;
    doubt.conflict_id := conflict_id;
    doubt.amount := case when result.currency = own.currency then result.amount else own.amount end;
    perform pay.post_journal(null, pay.encumbrance(doubt.account_id, doubt.currency));
    perform pay.keep_doubt(doubt);
end $$;

-- Makes the doubts about the plan's payout or refund follow what has become of it.
create or replace function pay.follow_doubts(plan pay.plan) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    doubt pay.doubt := pay.doubt_about(plan);
begin
    -- Only a ticket takes a record out of a failure.
    if doubt.binds or plan.ticket is not null then
        update pay.doubt d set binds = doubt.binds, adjusted = doubt.adjusted
        where d.account_id = doubt.account_id and d.ref = doubt.ref and d.shard = doubt.shard;
    end if;
end $$;

-- What is in doubt of an account's money, or of the refunds of one order to it, and the channels' part of that.
-- A callback may tell of the same payment as payops does. It lapses, in case payops never takes it up.
create or replace function pay.in_doubt(account_id text, order_id text default null, out amount numeric,
    out charged numeric)
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    home smallint := pay.account_shard(account_id);
    since timestamptz := pay_base.now() - (select s.payout_doubt from pay.setting s);
begin
    select coalesce(sum(r.said + r.wallet_part), 0), coalesce(sum(r.said), 0) into amount, charged
    from (
        select max(d.wallet_part) as wallet_part, greatest(sum(d.amount) filter (where d.conflict_id = ''),
            max(d.amount - d.adjusted) filter (where d.conflict_id <> '' and d.created_at > since)) as said
        from pay.doubt d
        where d.account_id = account_id and d.shard = home and d.binds and (order_id is null or d.order_id = order_id)
        group by d.ref
    ) r
    where r.said > 0;
end $$;
