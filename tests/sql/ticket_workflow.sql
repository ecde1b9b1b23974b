-- The way of a ticket: four eyes, thresholds, proposals that go stale, bulk, the inbox and ageing.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

create function t.inbox(login text) returns text[] language sql
return t.as(login, 'select array(select id from payops.tickets where mine order by id)')::text[];

select t.short(10) as k \gset
select matches(:'k'::text, '^T-20261230-\d{4}$', 'a number tells its day');
select is(t.offers('ops', :'k'),
    'approve:role_missing, assign, comment, propose, reject:role_missing, withdraw:wrong_state',
    'an operator is offered a proposal');
select is(t.as('ops', $$select string_agg((c ->> 'value') || case when (c -> 'recommended')::boolean then '*'
    else '' end, ' ')
    from payops.offers('tickets', %L), jsonb_array_elements(choices -> 'resolution') c$$, :'k'),
    'claw_back* write_off dismiss', 'with the resolutions that fit, one of them recommended');
select is(t.inbox('ops') || t.inbox('finance'), array[:'k'], 'it waits for operators');
select is(t.all('ops', 'propose', array[:'k'], '{"resolution": "book_fee"}', expected => '{null}'),
    'refused wrong_resolution',
    'acting on a refused preview is refused for the same reason');
select is(t.do('finance', 'approve', :'k'), 'refused wrong_state', 'nothing is approved before it is proposed');
select is(t.do('finance', 'propose', :'k', '{"resolution": "write_off"}'), 'refused role_missing',
    'approvers do not propose');

select t.seen(:'k') as unproposed \gset
select is(t.do('ops', 'propose', (select error_id::text from payops.ticket where id = :'k'),
    '{"resolution": "write_off"}',
    'errors'), 'done', 'a proposal can be made from the error');
select is(t.do('ops', 'propose', :'k', '{"resolution": "write_off"}', expected => :'unproposed'), 'already',
    'a repeated key press proposes once');
select is(t.do('oncall', 'propose', :'k', '{"resolution": "dismiss"}', expected => :'unproposed'),
    'stale ticket_changed',
    'and a colleague does not overwrite it');
select is(t.do('ops', 'propose', 'x1', '{"resolution": "dismiss"}', 'errors'), 'refused no_error',
    'an id that is no number');
select is(t.inbox('finance') || t.inbox('ops'), array[:'k'], 'it now waits for approvers');

select t.preview('finance', 'approve', array[:'k']) as shown \gset
select is(jsonb_path_query_array(:'shown', '$.postings[*].amount'), '["10.00", "10.00"]',
    'the approver sees the postings');
select is(jsonb_path_query_array(:'shown', '$.sides[*].side'), '["platform", "channel", "ledger"]',
    'and the three sides');
select is(:'shown'::jsonb -> 'confirm_amount', null, 'and need not type a small amount');

select is(t.do('oncall', 'withdraw', :'k'), 'refused not_proposer', 'only the proposer withdraws');
select t.do('ops', 'withdraw', :'k'), t.propose(:'k', 'claw_back', '{"account": "payee"}');
select is(t.do('finance', 'approve', :'k', expected => :'shown'::jsonb #>> '{records,0,expected}'),
    'stale ticket_changed',
    'an approval of a proposal that has been replaced is stale');
select is(t.all('finance', 'approve', array[:'k'], expected => '{null}'), 'stale ticket_changed',
    'as is one that names none');
select is(t.do('finance', 'reject', :'k'), 'done', 'a proposal is rejected');
select is((select state || ' ' || t.errors(ref) from payops.tickets where id = :'k'),
    'rejected platform_amount_high -10.00',
    'and its error stays open');
select t.propose(:'k', 'write_off');
select t.seen(:'k') as seen \gset
select t.do('ops', 'comment', :'k', '{"reason": "see the mail"}'), t.do('ops', 'assign', :'k', '{"to": "finance"}');
select is(t.inbox('finance2') || t.inbox('finance'), array[:'k'], 'an assigned ticket waits for its assignee alone');
select is(t.do('ops', 'assign', :'k', '{"to": "nobody"}'), 'refused no_login', 'who must be a login');
select is(t.do('finance', 'approve', :'k', expected => :'seen'), 'done',
    'neither comment nor assignment makes it stale');
select is(t.do('finance2', 'approve', :'k', expected => :'seen'), 'already', 'a second approver comes too late');
select is(t.posted(:'k'), 'debit loss 10.00, credit wechat receivable 10.00', 'and there is one journal');
select is(t.do('ops', 'comment', :'k'), 'refused not_open', 'a finished ticket takes no comment');
select is((select string_agg(action, ' ' order by position) from payops.ticket_history where ticket = :'k'),
    'create propose withdraw propose reject propose comment assign approve', 'its history has every step');
select is((select count(*) from payops.proposal where ticket = :'k'), 3::bigint, 'and every proposal is kept');

-- Roles belong to the cluster, so this one lasts for a transaction.
begin;
create role everything login in role payops_operator, payops_oncall, payops_approver, payops_admin, payops_worker;
select t.short(10) as k \gset
select t.do('everything', 'propose', :'k', '{"resolution": "write_off"}');
select is(t.do('everything', 'approve', :'k'), 'refused own_proposal', 'every role together does not approve its own');
select is(t.inbox('everything'), '{}', 'nor find it in the inbox');
select t.seen(:'k') as seen, t.r() as request \gset
set session authorization everything;
set role payops_approver;
select payops.act(:'request', 'tickets', 'approve', array[:'k'], array[:'seen'], '{"reason": "mine"}');
reset session authorization;
select is((select message ->> 'code' from payops.outcomes(:'request')), 'own_proposal', 'nor with SET ROLE');
select is((select count(*) from payops.audit where actor = 'everything' and outcome = 'refused' and ref = :'k'),
    2::bigint,
    'and both attempts are audited');
drop role everything;
commit;
select t.do('finance', 'approve', :'k');

select t.short(9999.99) as k \gset
select is(t.resolve(:'k', 'write_off'), 'debit loss 9999.99, credit wechat receivable 9999.99',
    'one approver below the threshold');
select t.short(10000) as k \gset
select t.propose(:'k', 'dismiss');
select is(t.preview('finance', 'approve', array[:'k']) ->> 'confirm_amount', '10000.00',
    'from it, the amount is typed');
select t.do('finance', 'approve', :'k');
select is(t.do('finance', 'approve', :'k'), 'refused approved', 'one approver does not count twice');
select is((select state || approvals || approvals_needed from payops.tickets where id = :'k'), 'in_review12',
    'and even a dismissal needs a second');
select is(t.inbox('finance') || t.inbox('finance2'), array[:'k'], 'for whom alone it waits');
select t.do('ops', 'withdraw', :'k'), t.propose(:'k', 'write_off'), t.do('finance2', 'approve', :'k');
select is(t.state(:'k'), 'in_review', 'a new proposal drops earlier approvals');
select t.do('finance', 'approve', :'k');
select is(t.posted(:'k'), 'debit loss 10000.00, credit wechat receivable 10000.00', 'two approvers post it');

select array[t.short(6000), t.short(4000)] as ks \gset
select t.all('ops', 'propose', :'ks', '{"resolution": "write_off"}');
select t.do('finance', 'approve', (:'ks'::text[])[2]);
select is(t.state((:'ks'::text[])[2]), 'in_review', 'tickets proposed together are weighed together');
select t.all('finance', 'reject', :'ks');
select t.propose(k, 'write_off') from unnest(:'ks'::text[]) k;
select t.preview('finance', 'approve', :'ks') as shown \gset
select is(:'shown'::jsonb -> 'totals', '[{"currency": "CNY", "count": 2, "amount": "10000.00"}]',
    'a bulk preview has totals');
select is(jsonb_path_query_array(:'shown', '$.postings[*].amount'), '["10000.00", "10000.00"]', 'and summed postings');
select is(t.all('finance', 'approve', :'ks'), '2 done', 'tickets approved together');
select is((select string_agg(t.state(k), ' ') from unnest(:'ks'::text[]) k), 'in_review in_review', 'are too');
select t.all('finance2', 'approve', :'ks');
select is((select string_agg(t.state(k), ' ') from unnest(:'ks'::text[]) k), 'adjusted adjusted',
    'until a second agrees');

select t.short(10) as k \gset
select t.propose(:'k', 'write_off'), t.seen(:'k') as seen, ref from payops.ticket where id = :'k' \gset
update payops.line set amount = 80 where key = :'ref';
select is(t.do('finance', 'approve', :'k', expected => :'seen'), 'stale ticket_changed',
    'approval checks the facts again');
select is((select state || ' ' || amount from payops.tickets where id = :'k'), 'pending 20.00',
    'and asks for a new proposal');
update payops.line set amount = 100 where key = :'ref';
select t.judge(:'ref');
select is(t.state(:'k'), 'closed', 'a ticket closes when its error goes away');
update payops.line set amount = 90 where key = :'ref';
select t.judge(:'ref');
select is(t.state(:'k') || ' ' || t.ticket(:'ref'), 'pending ' || :'k', 'and the same one opens when it comes back');

set payops_test.now = '2027-01-03 12:00+00';
select is(array(select id from payops.tickets where overdue), array[:'k'], 'an open ticket becomes overdue');
select is(array(select concat_ws(' ', span, state, tickets, amount) from payops.ageing), '{"3-7d pending 1 10.00"}',
    'and is counted by its age');

insert into payops.transition values ('checking', 'vouch', 'in_review', '{oncall}');
update payops.transition set to_state = 'checking' where action = 'propose';
select t.do('oncall', 'propose', :'k', '{"resolution": "write_off"}');
select is(t.state(:'k'), 'checking', 'rows alone add a review step');
select is(t.do('finance', 'approve', :'k'), 'refused wrong_state', 'which cannot be skipped');
select is(t.do('oncall', 'vouch', :'k'), 'refused own_proposal', 'or taken by the proposer');
select t.short(10) as k \gset
select t.propose(:'k', 'write_off');
select matches(t.offers('oncall', :'k'), ', vouch(,|$)', 'it is offered to its role');
select matches(t.offers('finance', :'k'), ', vouch:role_missing', 'and to no other');
select is(t.inbox('oncall'), array[:'k'], 'and fills that role''s inbox');
select t.do('oncall', 'vouch', :'k'), t.do('finance', 'approve', :'k');
select is(t.state(:'k'), 'adjusted', 'after it, approval goes on as before');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
