-- Tickets that no error opened: manual adjustments, unfreezing, and changes to the controls themselves.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

create function t.adjust(debit text, credit text, amount text, currency text default 'CNY') returns text language sql
return t.do('ops', 'adjust', null, jsonb_build_object('debit', debit, 'credit', credit, 'amount', amount, 'currency',
    currency));

select is(t.offers('ops', ''), 'adjust', 'a manual adjustment is on no row');
select is(t.adjust('loss', :'payer', bad), 'refused bad_amount', format('the amount "%s" is refused', bad))
from unnest(array['0', '-5', 'NaN', 'Infinity', '1e3', '1,000', '0.001', '', '５']) bad;
select is(t.adjust('loss', :'payer', '5', 'ZZZ'), 'refused bad_currency', 'as is an unknown currency');
select matches(t.adjust('loss', :'payer', '5', 'USD'), '^refused', 'and one that the account does not hold');
select is(t.adjust('loss', 'loss', '5'), 'refused same_account', 'and one account on both sides');
select is(t.adjust('receivable', 'loss', '5'), 'refused no_channel', 'and a receivable of no channel');
select is((select count(*) from payops.ticket), 0::bigint, 'none of which opens a ticket');

select is(t.adjust('loss', :'payer', '5.5', 'cny'), 'done', 'a sound one does');
select t.newest() as k \gset
select is(t.posted(:'k'), null, 'and posts nothing');
select t.do('finance', 'approve', :'k');
select is(t.posted(:'k'), 'debit loss 5.50, credit Payer 5.50', 'until it is approved');
select t.do('ops', 'reverse', :'k');
select t.do('finance', 'approve', t.newest());
select is(t.funds(:'payer'), '1000.00/0.00', 'it can be reversed');

select t.adjust(:'payer', 'other_income', '900');
select t.newest() as k, pay.transfer(t.r(), :'payer', :'shop', 200, 'CNY') \gset
select matches(t.do('finance', 'approve', :'k'), '^refused', 'the source may refuse at approval');
select is((select state || approvals from payops.tickets where id = :'k'), 'in_review0',
    'which leaves no approval behind');
select t.do('finance', 'reject', :'k');
select is((select open from payops.tickets where id = :'k'), false, 'a rejected request is over');
select is(t.propose(:'k', 'dismiss'), 'refused wrong_state', 'and takes no proposal');
select t.adjust('loss', 'fees', '1');
select t.do('ops', 'withdraw', t.newest());
select is(t.state(t.newest()), 'closed', 'a withdrawn one closes');

select is(t.do('finance', 'freeze', :'payer', screen => 'accounts'), 'refused role_missing',
    'an approver does not freeze');
select is(t.do('ops', 'freeze', :'payer', screen => 'accounts'), 'done', 'an operator does');
select is(t.status(:'payer'), 'frozen', 'at once');
select is(t.do('ops', 'unfreeze', :'shop', screen => 'accounts'), 'refused not_frozen',
    'only a frozen account is unfrozen');
select is(t.do('ops', 'unfreeze', :'payer', screen => 'accounts'), 'done', 'unfreezing opens a ticket');
select is(t.do('oncall', 'unfreeze', :'payer', screen => 'accounts'), 'refused live_proposal', 'one for an account');
select is(t.status(:'payer'), 'frozen', 'and changes nothing');
select t.do('finance', 'approve', t.newest());
select is(t.status(:'payer'), 'active', 'until it is approved');

create function t.step(from_state text, action text, to_state text, role text) returns text language sql
return t.do('admin', 'add', null, jsonb_build_object('from', from_state, 'action', action, 'to', to_state, 'role',
    role),
    'workflow');

select is(t.step(f, a, s, r), 'refused ' || code, format('the step %s %s %s by %s is refused', f, a, s, r))
from (values
    ('in_review', 'wave', 'adjusted', 'operator', 'only_approval'),
    ('in_review', 'approve', 'adjusted', 'approver,operator', 'only_approval'),
    ('in_review', 'approve', 'adjusted', 'proposer', 'only_approval'),
    ('in_review', 'approve', 'adjusted', 'admin', 'bad_role'),
    ('in_review', 'wave', 'pending', 'system', 'bad_role'),
    ('pending', 'skip', 'in_review', 'operator', 'only_proposal'),
    ('pending', 'approve', 'adjusted', 'approver', 'only_proposal'),
    ('in_review', 'propose', 'in_review', 'operator', 'only_proposal'),
    ('adjusted', 'again', 'in_review', 'approver', 'system_state'),
    ('in_review', 'bury', 'closed', 'operator', 'system_state'),
    ('in_review', 'comment', 'pending', 'operator', 'reserved_action'),
    ('in_review', 'went_away', 'pending', 'operator', 'reserved_action'),
    ('in_review', 'Go on', 'pending', 'operator', 'bad_step'),
    ('a b', 'c', '', 'operator', 'bad_step'),
    ('pending', 'propose', 'checking', 'operator', 'dead_end')
) bad (f, a, s, r, code);
select is(t.do('admin', 'remove', 'in_review/approve', screen => 'workflow'), 'refused dead_end',
    'approval cannot be removed');
select is(t.do('admin', 'remove', 'executing/source_done', screen => 'workflow'), 'refused fixed_step',
    'nor a system step');

select is(t.step('checking', 'vouch', 'in_review', 'oncall'), 'done', 'an admin asks for a step');
select is((select count(*) from payops.workflow where action = 'vouch'), 0::bigint, 'which is not there');
select is(t.do('admin', 'approve', t.newest()), 'refused role_missing', 'and which no admin approves');
select t.do('finance', 'approve', t.newest());
select t.step('pending', 'propose', 'checking', 'operator, oncall');
select t.newest() as redirect \gset
select t.do('admin', 'remove', 'checking/vouch', screen => 'workflow');
select t.newest() as removal \gset
select t.do('finance', 'approve', :'redirect');
select is(t.do('finance', 'approve', :'removal'), 'refused dead_end',
    'two changes that are sound apart are judged together');
select t.short(1) as k \gset
select t.propose(:'k', 'write_off');
select is(t.state(:'k'), 'checking', 'the approved step is in force');
select is((select to_state from payops.workflow where id = 'rejected/propose'), 'checking',
    'also for a second proposal');
update payops.transition set to_state = 'in_review' where action = 'propose';
select is(t.do('finance', 'approve', :'removal'), 'refused dead_end', 'a step stays while a ticket needs it');
select t.do('oncall', 'vouch', :'k');
select t.do('finance', 'approve', :'removal');
select is(t.refusal($$select payops.preview('tickets', 'vouch', '{x}', '{}')$$), 'unknown_action', 'and then goes');

select t.do('admin', 'threshold', null, '{"currency": "cny", "amount": "500"}', 'settings');
select t.do('finance', 'approve', t.newest());
select is(array[payops.threshold_of('CNY'), payops.threshold_of('USD')], '{500,10000}',
    'a threshold is lowered for one currency');
select t.do('admin', 'set', 'threshold.CNY', '{"value": "1000000"}', 'settings');
select t.do('finance', 'approve', t.newest());
select is(payops.threshold_of('CNY'), 500::numeric, 'an admin and one approver cannot raise it');
select t.do('finance2', 'approve', t.newest());
select is(payops.threshold_of('CNY'), 1000000::numeric, 'two approvers can');
select is((select (before ->> 'threshold.CNY') || ' ' || (after ->> 'threshold.CNY') from payops.audit
    order by id desc limit 1),
    '500.00 1000000.00', 'and the audit has before and after');

select t.short(700) as k \gset
select t.propose(:'k', 'write_off');
update payops.threshold set amount = 500;
select t.do('finance', 'approve', :'k');
select is(t.state(:'k'), 'in_review', 'a threshold that falls during review counts');

select is(t.do('ops', 'set', 'environment', '{"value": "TEST"}', 'settings'), 'refused role_missing',
    'settings are the admin''s');
select is(t.do('admin', 'set', name, jsonb_build_object('value', value), 'settings'), 'refused ' || code, name || ': '
    || value)
from (values ('display_zone', 'Mars/Olympus', 'bad_zone'), ('ticket_due', 'soon', 'bad_value'),
    ('environment', '', 'bad_value'), ('nothing', '1', 'no_setting')) bad (name, value, code);
select t.do('admin', 'set', 'environment', '{"value": "STAGING"}', 'settings');
select is(payops.setting('environment'), 'PRODUCTION', 'a setting stays');
select t.do('finance', 'approve', t.newest());
select is(payops.setting('environment'), 'STAGING', 'until its ticket is approved');

select t.do('admin', 'set', 'environment', '{"value": "2027"}', 'settings');
select t.do('finance', 'approve', t.newest());
select is(t.do('admin', 'set', 'environment', '{"value": "LIVE"}', 'settings'), 'done',
    'a name that looked like a number can be a word again');

select t.newest() as change, t.short(1) as k \gset
select t.propose(:'k', 'write_off');
select is(t.preview('finance', 'approve', array[:'change', :'k']) #>> '{records,0,refusal,code}', 'decide_alone',
    'a bulk preview does not show a change to a control');
select is(t.all('finance', 'approve', array[:'change', :'k']), '1 done, 1 refused decide_alone',
    'so it is not approved among others');
select is(t.do('finance', 'approve', :'change'), 'done', 'only by itself');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
