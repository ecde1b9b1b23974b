-- How payops tells the core which money is in doubt, and which no longer is.

-- Null for a record that there is not.
create or replace function pay.doubt_told(told jsonb) returns pay.doubt
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    plan constant pay.plan := pay.plan_for(null, told ->> 'entity', told ->> 'id', needed => false);
    doubt pay.doubt := pay.doubt_about(plan);
begin
    doubt.channel := told ->> 'channel';
    doubt.conflict_id := '';
    doubt.amount := round((told ->> 'amount')::numeric, scale((pay.own_result(plan)).amount));
    return case when doubt.ref is not null then doubt end;
end $$;

-- All the records are locked before any account, as a payment locks them. Ending a doubt needs neither.
create or replace function payops_source.doubt(doubts jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    told jsonb;
    doubt pay.doubt;
    raised pay.doubt[] := array[]::pay.doubt[];
    weighed text[];
begin
    for told in
        select d from jsonb_array_elements(doubts) d where (d ->> 'amount')::numeric > 0 order by d ->> 'id'
    loop
        perform pay.lock_record(told ->> 'entity', told ->> 'id');
        raised := array_append(raised, pay.doubt_told(told));
    end loop;
    if cardinality(raised) > 0 then
        perform pay.post_journal(null, array(
            select distinct (pay.encumbrance(r.account_id, r.currency))[1] from unnest(raised) r
            where r.ref is not null));
    end if;

    foreach doubt in array raised loop
        perform pay.keep_doubt(doubt) where doubt.amount > 0;
    end loop;
    for told in
        select d from jsonb_array_elements(doubts) d where (d ->> 'amount')::numeric = 0 or d -> 'conflicts' <> '[]'
    loop
        doubt := pay.doubt_told(told);
        continue when doubt.ref is null;
        weighed := array(select jsonb_array_elements_text(told -> 'conflicts'))
            || case when doubt.amount = 0 then array[''] end;
        delete from pay.doubt d
        where d.account_id = doubt.account_id and d.ref = doubt.ref and d.shard = doubt.shard
            and d.channel = doubt.channel and d.conflict_id = any (weighed);
    end loop;
end $$;
