-- Each check of verify fails when what it guards is damaged.
\ir include/tickets.sql
select no_plan();

select t.short(10) as k, t.short(20) as other, t.short(30) as open \gset
select t.resolve(:'k', 'write_off'), t.resolve(:'other', 'write_off');
select t.do('ops', 'comment', :'open') from generate_series(1, 3);
select head, audit_rows as last from payops.verified() \gset

-- What verify reports after some damage, which is then undone.
create function t.after(damage text, head text default null) returns text language plpgsql as $$
declare
    found text;
begin
    execute damage;
    raise using errcode = 'PY999', message = coalesce((
        select string_agg(distinct v.invariant || coalesce(':' || (v.detail ->> 'code'), ''), ' ')
        from payops.verify(head) v), '');
exception when sqlstate 'PY999' then
    return sqlerrm;
end $$;

select is(t.after('select', :'head'), '', 'all is well');
select is(t.after('select', (select hash from payops.audit where id = 2)), '', 'an older head is still in the chain');
select is(t.refusal($$select payops.verify('cafe')$$), 'bad_head', 'a head that is no hash is refused');

select is(t.after(format('update payops.audit_entry set %I = %L where id = 2', attname, case atttypid::regtype::text
        when 'jsonb' then '{"x": 1}' when 'uuid' then t.r()::text when 'bytea' then '\x00'
        when 'text' then 'x' else '2026-12-30 12:00:00.000001+00' end)),
    'audit_chain:audit_edited', format('an edited %s is found', attname))
from pg_attribute where attrelid = 'payops.audit_entry'::regclass and attnum > 0 and attname <> 'id';
select is(t.after('delete from payops.audit_entry where id = 3'), 'audit_chain:audit_gap', 'a removed row');
select is(t.after('delete from payops.audit_entry where id = 1'), 'audit_chain:audit_gap', 'a removed first row');
select is(t.after('update payops.audit_entry set id = -id where id in (5, 6);
    update payops.audit_entry set id = 11 + id
    where id < 0'), 'audit_chain:audit_edited', 'two rows that changed places');
select is(t.after(format('delete from payops.audit_entry where id = %s', :last)), 'audit_chain:audit_cut',
    'a cut-off tail');
select is(t.after('delete from payops.audit_entry'), 'audit_chain:audit_cut', 'an emptied chain');
select format('delete from payops.audit_entry where id = %s;
    update payops.audit_head set (id, hash) = (select id, hash from payops.audit_entry
        order by id desc limit 1)', :last)
    as covered \gset
select is(t.after(:'covered'), '', 'a cut that also moved the head cannot be seen from inside');
select is(t.after(:'covered', :'head'), 'audit_head:audit_foreign', 'but a head that was kept elsewhere shows it');

select is(t.after(format('update pay.flow set ref = ''lost'' where ref = %L', :'k')), 'ticket_postings:posting_count',
    'an adjusted ticket without its flows');
select is(t.after(format('update pay.flow set ref = %L where ref = %L', :'open', :'k')),
    'ticket_postings:posting_count',
    'flows under another ticket');
select is(t.after(format($$select t.act('post', 'orders', ref, t.journal('adjustment', 'loss', 'receivable', 10)
    || jsonb_build_object('ticket', id)) from payops.ticket where id = %L$$, :'k')), 'ticket_postings:posting_count',
    'a journal that was posted twice');
select is(t.after(format($$select t.act('post', 'accounts', '', t.journal('adjustment', 'loss', 'fees', 1)
    || '{"ticket": "%s"}')$$,
    :'open')), 'ticket_postings:posting_count', 'a journal of a ticket that nobody approved');
select is(t.after(format($$update pay.flow set ref = 'lost' where ref = %L;
    select t.act('post', 'orders', ref, t.journal('adjustment', 'receivable', 'loss', 10)
        || jsonb_build_object('ticket', id))
    from payops.ticket where id = %1$L$$, :'k')), 'ticket_postings:posting_turned', 'a journal the wrong way round');
select is(t.after($$update payops.approval set approver = 'ops'$$), 'ticket_approvals:approvals_missing',
    'an approval by the proposer');
select is(t.after('update payops.ticket set approvals_needed = 2'), 'ticket_approvals:approvals_missing',
    'one approval of two');
select is(t.after('delete from payops.adjustment'), 'ticket_adjustment:adjustment_missing', 'a forgotten adjustment');

select matches(t.after(format('update pay.flow set amount = amount * 2 where ref = %L and debit', :'k')),
    'journal_balances',
    'a journal that does not balance');
select is(t.after('update pay.account set balance = balance + 1 where id = (select shop from t.party)'),
    'balance_equals_flows',
    'a balance that is not its flows');
select matches(t.after('update pay.account set held = 1 where id = (select payer from t.party)'), '^held',
    'a hold without a reservation');
select * from finish();
