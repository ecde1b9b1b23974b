-- A transfer between two users' accounts.
--
-- It is the busiest call, and calls and composite values cost PL/pgSQL a good part of what the statements do. So the
-- statements of pay.claim and pay.post_journal are written out here, with the same lock order and the same flows. The
-- rules are not: only what is plainly sound passes unasked, and on anything else the usual checks have the word.

create or replace function pay.transfer(
    request_id uuid, payer text, payee text, amount numeric, currency text, memo text default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    payer_home smallint := pay.account_shard(payer);
    payee_home smallint := pay.account_shard(payee);
    at timestamptz := pay_base.now();
    journal bigint := nextval('pay.journal_number');
    id text := pay.serial_id('W', payer_home, journal);
    exact numeric := trim_scale(amount);
    fingerprint bigint := pay.fingerprint(array['transfer', payer, payee, exact::text, currency, memo]);
    most numeric;
    payer_at timestamptz;
    payee_at timestamptz;
    payer_kind text;
    payee_kind text;
    payer_after numeric;
    payee_after numeric;
    payer_sound boolean;
    payee_sound boolean;
begin
    if request_id is not null then
        insert into pay.request (id, shard, created_at, fingerprint, result)
        values (request_id, pay.request_shard(request_id), at, fingerprint, id)
        on conflict do nothing;
    end if;
    if not found then
        return pay.first_result(request_id, fingerprint);
    end if;
    select s.amount_limit into most from pay.setting s;
    if (exact > 0 and exact <= most and payer <> payee and memo is null) is not true then
        perform pay.checked_amount(amount, currency);
        if payer = payee then
            perform pay.refuse_same_account(payer);
        end if;
        memo := pay.checked_text(memo, 'memo', 4000, false);
    end if;
    at := pay.posting_time(at);
    for turn in 1..2 loop
        if (turn = 1) = (payer < payee collate "C") then
            -- A balance and its held amount have the currency's decimals, so too precise an amount shows in the scale.
            update pay.account a set balance = a.balance - exact, moved_at = greatest(a.moved_at, at)
            where a.id = payer and a.shard = payer_home
            returning a.balance, a.moved_at, a.kind,
                a.owner is not null and a.may_pay and a.status = 'active' and a.currency = currency
                    and a.balance >= a.held and scale(a.balance) = scale(a.held) and a.encumbered is null
            into payer_after, payer_at, payer_kind, payer_sound;
        else
            update pay.account a set balance = a.balance + exact, moved_at = greatest(a.moved_at, at)
            where a.id = payee and a.shard = payee_home
            returning a.balance, a.moved_at, a.kind,
                a.owner is not null and a.status = 'active' and a.currency = currency
            into payee_after, payee_at, payee_kind, payee_sound;
        end if;
        at := greatest(at, payer_at, payee_at);
    end loop;
    if (payer_sound and payee_sound) is not true then
        perform pay.checked_amount(amount, currency);
        perform pay.refuse_leg((payee, currency, amount, 0, null, null, 'active')::pay.leg, pay.find_account(payee));
        perform pay.refuse_leg((payer, currency, -amount, 0, null, null, 'pay')::pay.leg, pay.find_account(payer));
        perform pay.require_own_money(pay.find_account(payer));
    end if;
    if payer_at < at then
        update pay.account a set moved_at = at where a.id = payer and a.shard = payer_home;
    elsif payee_at < at then
        update pay.account a set moved_at = at where a.id = payee and a.shard = payee_home;
    end if;
    amount := round(exact, scale(payer_after));
    insert into pay.flow (
        id, shard, created_at, journal_id, account_id, kind, ref, currency, debit, amount, balance_after, memo,
        account_kind
    ) values
        (pay.serial_id('F', payer_home, nextval('pay.flow_number')), payer_home, at, journal, payer,
            'transfer', id, currency, true, -amount, payer_after, memo, payer_kind),
        (pay.serial_id('F', payee_home, nextval('pay.flow_number')), payee_home, at, journal, payee,
            'transfer', id, currency, false, amount, payee_after, memo, payee_kind);
    return id;
end $$;

grant execute on function pay.transfer to pay_app;
