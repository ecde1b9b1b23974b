-- Merchant settlement: one payout of what a merchant had taken in by a cut-off, once for each period.

-- What has come in since the cut-off, net of its fees. Money that only came back, from a refund or payout, is not new.
create or replace function pay.taken_since(account pay.account, cut_off timestamptz) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    taken numeric;
begin
    select sum(f.amount) into taken from pay.flow f
    where f.account_id = account.id and f.shard = account.shard and f.created_at >= cut_off
        and case f.kind when 'merchant_fee' then f.ref like 'P%' -- a refund's follows its refund
            else f.amount > 0 and f.kind not in ('refund', 'payout', 'owed') end;
    return greatest(taken, 0);
end $$;

-- Returns the period's payout, or `nothing_due`. A period whose payouts have all failed or been closed gets a new one.
-- A refund has left the balance when it starts, so those under way need no thought here.
create or replace function pay.settle_merchant(
    request_id uuid, account_id text, linked_id text, period text, cut_off timestamptz, channel text,
    reserve numeric default 0
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    earlier text := pay.claim(request_id, array['settle_merchant', account_id, linked_id, period,
        pay.canonical(cut_off), channel, pay.canonical(reserve)]);
    account pay.account := pay.find_account(account_id);
    payout pay.payout;
    standing text;
    due numeric;
begin
    if earlier is not null then
        return earlier;
    end if;
    payout := pay.payout_to(account_id, linked_id, channel);
    payout.period := pay.checked_text(btrim(period), 'period', 100);
    reserve := pay.checked_amount(reserve, account.currency, 'not negative', 1e14);
    if account.kind <> 'merchant' then
        perform pay_base.refuse('not_merchant', 'Account %s is no merchant''s. Use create_payout.', account_id);
    elsif (pay.checked_time(cut_off, 'cut_off') <= pay_base.now()) is not true then
        perform pay_base.refuse('cut_off_ahead', 'A settlement needs a cut-off that has passed.');
    end if;

    account := pay.lock_for_payout(account_id, account.currency);
    select max(p.id) filter (where p.status not in ('failed', 'closed')), coalesce(max(p.attempt), 0) + 1
    into standing, payout.attempt
    from pay.payout p where p.account_id = account_id and p.period = payout.period and p.shard = account.shard;
    if standing is not null then
        return pay.answer(request_id, standing);
    end if;
    payout.account_id := account_id;
    payout.shard := account.shard;
    perform pay.require_unpaid(payout);

    -- What came in before a later settlement's cut-off has left with that one, and is not to be kept back again.
    select greatest(cut_off, max(p.cut_off)) into payout.cut_off from pay.payout p
    where p.account_id = account_id and p.shard = account.shard and p.cut_off > cut_off
        and p.status not in ('failed', 'closed');
    due := account.balance - account.held - pay.taken_since(account, payout.cut_off)
        - (pay.in_doubt(account_id)).amount - reserve;
    if due <= 0 then
        return pay.answer(request_id, 'nothing_due');
    end if;
    select least(due, trunc(s.amount_limit, scale(account.balance))) into payout.amount from pay.setting s;
    payout.amount := pay.checked_amount(payout.amount, account.currency);
    payout.memo := concat_ws('; ', 'settles ' || payout.period,
        'keeps a reserve of ' || pay_base.money(nullif(reserve, 0), account.currency),
        pay_base.money(nullif(due - payout.amount, 0), account.currency) || ' is over the limit, and stays');
    payout.id := pay.new_payout_id(account_id);
    perform pay.add_payout(payout, account);
    return pay.answer(request_id, payout.id);
end $$;

grant execute on function pay.settle_merchant to pay_app;
