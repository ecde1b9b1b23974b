-- Many tickets at once: what their preview says, and that each costs the same however many share its `ref` or its pool.
\ir include/tickets.sql
select no_plan();

-- Lines with neither a number nor a reference, which stand under their day.
create function t.bare(kind text, amount numeric, count integer, channel text default 'wechat') returns void
language plpgsql as $$
declare
    about text := case kind when 'fee' then 'line' when 'dispute' then 'payment' else kind end;
begin
    insert into payops.line (delivery_id, partition, place, file, number, record_kind, key, kind, status, amount,
        currency)
    select d.id, 0, nextval('t.line_number'), 1, currval('t.line_number'), about, '2026-12-30', kind, 'success',
        round(amount, 2), 'CNY'
    from payops.delivery d, generate_series(1, count) where d.channel = bare.channel;
    perform payops.judge_records(channel, array[about], array['2026-12-30']);
end $$;

create function t.open(type text) returns text[] language sql
return array(select e.ticket from payops.error e where e.type = open.type and e.state = 'open' order by e.id);

create function t.notes(login text, action text, ids text[], args jsonb default '{}') returns text language sql
return (select string_agg(pay_base.render(n), ' ')
    from jsonb_array_elements(t.preview(login, action, ids, args) -> 'notes') n);

create function t.read_so_far() returns bigint language sql
return (
    select sum(pg_stat_get_xact_tuples_returned(c.oid)) from pg_class c left join pg_index i on i.indexrelid = c.oid
    where coalesce(i.indrelid, c.oid) in ('payops.line'::regclass, 'payops.adjustment'::regclass,
        'payops.error'::regclass));

-- Resolves all of the tickets, and says whether the last took about as few rows as there is work in one.
create function t.last_is_cheap(tickets text[], resolution text, args jsonb default '{}') returns text
language plpgsql as $$
declare
    outcome text := t.all('ops', 'propose', tickets[2:], args || jsonb_build_object('resolution', resolution));
    before bigint;
begin
    outcome := outcome || ', ' || t.all('finance', 'approve', tickets[2:]);
    before := t.read_so_far();
    outcome := concat_ws(', ', outcome, t.propose(tickets[1], resolution, args), t.do('finance', 'approve', tickets[1]));
    return outcome || case when t.read_so_far() - before >= 79 then ', read ' || t.read_so_far() - before else '' end;
end $$;

select t.bare('fee', -1, 80), t.bare('payout', -2, 80), t.bare('dispute', -3, 80);
select t.open('channel_fee') as fees \gset
select is(t.last_is_cheap(t.open(type), resolution, args), '79 done, 79 done, done, done', type)
from (values ('channel_fee', 'book_fee', '{}'::jsonb), ('settlement', 'book_settlement', '{}'),
    ('dispute', 'write_off', '{}')) c (type, resolution, args);
select t.bare('dispute', 3, 80);
select is(t.last_is_cheap(t.open('dispute'), 'credit_account', jsonb_build_object('account', shop)),
    '79 done, 79 done, done, done', 'disputes that are won')
from t.party;
select t.bare('fee', 0, 0), t.bare('payout', 0, 0), t.bare('dispute', 0, 0);
select is(t.errors('2026-12-30'), null, 'judging them afterwards finds nothing');

select t.bare('dispute', 3, 1, 'alipay');
select is(payops.recommended_resolution((payops.error_of((t.open('dispute'))[1])).id), 'credit_account',
    'another channel''s write-off is no reason to recover a loss');
select t.resolve((t.open('dispute'))[1], 'dismiss');

select t.all('ops', 'reverse', (:'fees'::text[])[1:2]);
select t.all('finance', 'approve', array(select id from payops.ticket where type = 'reversal'));
select is(t.errors('2026-12-30'), 'recovery -1.00, recovery -1.00', 'reversals bring their lines back');
select t.resolve((t.open('recovery'))[1], 'book_fee');
select t.resolve((t.open('recovery'))[1], 'dismiss');
select t.bare('fee', 0, 0);
select is(t.errors('2026-12-30'), null, 'to be booked again, or dismissed');

-- What the source may have booked is still judged before it is posted.
select t.bare('payout', -7, 1, 'alipay');
select (t.open('settlement'))[1] as k \gset
select t.propose(:'k', 'book_settlement');
select max(journal_id) as journal, pay.shard_of('2026-12-30') as shard from pay.posting \gset
insert into pay.posting (journal_id, posted_at, shard, ref, kind, channel, currency, amount)
values (:journal, '2026-12-30 12:00+00', :shard, '2026-12-30', 'payout', 'alipay', 'CNY', 7);
select is(t.do('finance', 'approve', :'k'), 'stale went_away', 'a settlement that the ledger has gained meanwhile');
delete from pay.posting where ref = '2026-12-30';

-- An error that its statement has lost is judged after it is posted.
select t.bare('fee', -9, 1, 'alipay');
select (t.open('channel_fee'))[1] as held \gset
update payops.error set held_by = (select min(id) from payops.run) where ticket = :'held';
delete from payops.line where amount = -9;
select t.short(5) as short \gset
select t.propose(:'held', 'book_fee'), t.propose(:'short', 'write_off');
select is(t.as('viewer', 'select (state, stage, proposed) from payops.errors where ticket = %L', :'short'),
    '(open,in_review,write_off)', 'an error shows its live proposal');
select doesnt_match(t.notes('finance', 'approve', array[:'held', :'short']), 'by hand', 'fetched lines need no warning');
update payops.delivery set fetched = false, loaded_by = 'ops' where channel = 'wechat';
select matches(t.notes('finance', 'approve', array[:'held', :'short']),
    'of 1\. 1 × from a file that ops loaded by hand\. 1 × closed or lowered by a later file', 'the others get one');
select t.order(6) as unlisted \gset
select t.judge(:'unlisted'), t.propose(t.ticket(:'unlisted', 'channel_missing'), 'write_off');
select matches(t.notes('finance', 'approve', array[t.ticket(:'unlisted'), :'short']), '2 × from a file that ops',
    'as does a record that such a file lacks');
select t.do('finance', 'reject', :'short');
select is(t.as('viewer', 'select (stage, proposed) from payops.errors where ticket = %L', :'short'), '(open,)',
    'a rejected proposal is not live');
select is(t.notes('ops', 'assign', array[:'held', :'short'], '{"to": "finance"}'), '2 × tickets: - → finance.',
    'changes are counted');
select t.do('finance', 'approve', :'held');
select is((select string_agg(type || ' ' || difference, ', ') from payops.error
    where channel = 'alipay' and kind = 'line' and state = 'open'), 'recovery 9.00', 'and it comes back as a recovery');

-- The pool of held surpluses
select count(t.cash('other', 'in' || n, 1)) from generate_series(1, 80) n;
select is(t.last_is_cheap(t.open('other_movement'), 'hold_for_refund'), '79 done, 79 done, done, done', 'holds');
select count(t.cash('other', 'out' || n, -1)) from generate_series(1, 79) n;
select is(t.last_is_cheap(t.open('other_movement'), 'release_refund'), '78 done, 78 done, done, done', 'and releases');
select is(payops.held_for_refund('wechat', 'CNY'), 1.00, 'leave what was not paid back');
select is(t.broken(), null, 'verify passes');
update payops.held_surplus set amount = amount + 1;
select is(t.broken(), 'held_surplus', 'but not a pool that is miscounted');
select * from finish();
