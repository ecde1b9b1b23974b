-- Settlements, standalone fees, disputes and other movements: what each ticket books, and under which kind of flow.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

-- The open error's ticket with this difference.
create function t.of(ref text, difference numeric) returns text language sql
return (select min(e.ticket) from payops.error e
    where e.ref = of.ref and e.difference = of.difference and e.state = 'open');
create function t.kinds(ticket text) returns text language plpgsql as $$
begin
    return (select string_agg(distinct f.kind, ' ') from payops_source.flows f where f.ref = ticket);
end $$;
create function t.choices(ticket text) returns text language sql
return (select string_agg(f.name, ' ' order by f.rank) from payops.resolutions_for(payops.error_of(ticket)) f);
create function t.recommended(ticket text) returns text language sql
return payops.recommended_resolution((payops.error_of(ticket)).id);

-- Settlements
select t.cash('payout', 'po_1', -900, 2);
select is(t.errors('po_1'), 'channel_fee -2.00, settlement -900.00', 'a settlement and its fee are two errors');
select is((select string_agg(concat_ws(' ', label, amount), ', ' order by place) from payops.home
    where screen = 'errors'), '0-1d 2.00, settlement', 'home sums only the fee');
select is((select sum(amount) from payops.oldest_open_errors(10)), 2.00, 'and so do the alert and the metric');
select t.of('po_1', -900) as settlement, t.of('po_1', -2) as fee \gset
select is(t.recommended(:'settlement'), 'book_settlement', 'a settlement goes to the bank');
select is(t.propose(:'settlement', 'book_settlement') || t.propose(:'fee', 'book_fee'), 'donedone',
    'the two can be in review together');
select is(t.all('finance', 'approve', array[:'settlement', :'fee']), '2 done', 'and be approved together');
select is(t.posted(:'settlement'), 'debit bank 900.00, credit wechat receivable 900.00', 'the receivable falls');
select is(t.kinds(:'settlement') || ' ' || t.kinds(:'fee'), 'payout fee', 'each flow has its kind');
select t.cash('payout', 'po_1', -900, 2);
select is(t.errors('po_1'), 'repeated_line 0.00', 'listed again, it is nothing to book');
select t.cash('payout', 'po_1', 900);
select is(t.resolve(t.of('po_1', 900), 'book_settlement'), 'debit wechat receivable 900.00, credit bank 900.00',
    'a returned settlement goes the other way');
select t.do('ops', 'reverse', :'settlement');
select t.newest() as reversal \gset
select t.do('finance', 'approve', :'reversal');
select is(t.kinds(:'reversal'), 'payout', 'a reversal keeps the kind');
select is(t.resolve(t.ticket('po_1', 'recovery'), 'book_settlement'),
    'debit bank 900.00, credit wechat receivable 900.00', 'and the line can be booked again');
select t.cash('payout', 'po_2', -5, status => 'pending'), t.cash('payout', 'po_2', -5, status => 'failed');
select is(t.errors('po_2'), null, 'what has not moved is not booked');

-- Fees
select t.cash('fee', 'f1', -3), t.cash('fee', 'f1', 1), t.cash('fee', 'f0', 0);
select is(t.errors('f0'), null, 'a line of nothing is no error');
select is(t.resolve(t.of('f1', -3), 'book_fee'), 'debit fees 3.00, credit wechat receivable 3.00', 'a fee');
select is(t.resolve(t.of('f1', 1), 'book_fee'), 'debit wechat receivable 1.00, credit fees 1.00', 'and a rebate');
select t.cash('fee', 'f1', -3, at => '2026-12-30 13:00+00');
select is(t.errors('f1'), 'channel_fee -3.00', 'the same fee at another time is another fee');
select is(t.propose(t.of('f1', -3), 'book_settlement'), 'refused wrong_resolution', 'which the bank does not get');

-- Other movements
select t.cash('other', 'o1', -40);
select is(t.recommended(t.of('o1', -40)), null, 'only a person knows what another movement is');
select is(t.choices(t.of('o1', -40)), 'book_fee book_settlement release_refund claw_back write_off dismiss',
    'so it can be booked as anything');
select t.of('o1', -40) as other \gset
select t.resolve(:'other', 'write_off');
select is(t.kinds(:'other'), 'adjustment', 'and is an adjustment unless it is a fee or a settlement');
select is(t.propose(t.ticket(t.cash('other', 'o2', -1)), 'claw_back',
    jsonb_build_object('account', (select min(id) from payops_source.accounts where kind = 'bank'))),
    'refused platform_account', 'the bank is no account to name');

-- A dispute that is clawed back, and then won
select t.line(t.order(80), 80) as id \gset
select t.line(:'id', -80, 15, kind => 'dispute', channel_ref => 'dp1');
select t.of(:'id', -80) as lost, t.of(:'id', -15) as fee \gset
select is(t.resolve(:'lost', 'claw_back', '{"account": "payee"}'), 'debit Shop 80.00, credit wechat receivable 80.00',
    'the merchant bears the dispute');
select t.paid(:'payer', :'shop', 20);
select is(t.resolve(:'fee', 'claw_back', '{"account": "payee"}'), 'debit Shop 15.00, credit wechat receivable 15.00',
    'and its fee');
select is(t.kinds(:'lost') || ' ' || t.kinds(:'fee'), 'dispute fee', 'under their kinds');
select is(t.read('clawed_back', 'orders', 'id', :'id'), '80.00', 'only the dispute lowers the refund cap');
select t.line(:'id', 80, kind => 'dispute', channel_ref => 'dp1');
select is(t.errors(:'id'), 'dispute 80.00', 'winning it is a movement of its own');
select t.of(:'id', 80) as won \gset
select is(t.recommended(:'won'), 'credit_account', 'which is the merchant''s');
select t.resolve(:'won', 'credit_account', '{"account": "payee"}');
select is(t.kinds(:'won') || ' ' || t.read('clawed_back', 'orders', 'id', :'id'), 'dispute 0.00',
    'and the order can be refunded again');

-- One that is written off, and then won
select t.line(t.order(30), 30) as id \gset
select t.line(:'id', -30, kind => 'dispute', channel_ref => 'dp2');
select t.resolve(t.of(:'id', -30), 'write_off');
select t.line(:'id', 30, kind => 'dispute', channel_ref => 'dp2');
select is(t.recommended(t.of(:'id', 30)), 'recover_loss', 'what was written off goes back to loss');
select is(t.resolve(t.of(:'id', 30), 'recover_loss'), 'debit wechat receivable 30.00, credit loss 30.00', 'thus');

-- Our own payouts
select t.payout(:'payer', 50) as id \gset
select t.cash('payout', 'wx' || :'id', -50, 0.10, number => :'id');
select is(t.errors(:'id'), 'status_mismatch -50.00', 'the channel paid a payout that we have under way');
select is(t.recommended(t.ticket(:'id')), 'complete', 'so it is completed');
select t.resolve(t.ticket(:'id'), 'complete');
select is(concat_ws(' ', t.read('status, fee', 'payouts', 'id', :'id'), t.errors(:'id')), 'succeeded 0.10',
    'and the three sides agree');
select t.cash('payout', 'wx' || :'id', 47, number => :'id');
select is(t.errors(:'id'), 'other_movement -3.00, recovery 50.00', 'it comes back, less what a bank kept');
select is(t.propose(t.of(:'id', 50), 'take_as_income'), 'refused wrong_resolution', 'the money is not ours');
select is(t.resolve(t.of(:'id', 50), 'credit_account', '{"account": "payee"}'),
    'debit wechat receivable 50.00, credit Payer 50.00', 'but the account''s');

select t.payout(:'payer', 60) as id \gset
select t.succeed(:'id', 60, 0.10), t.judge(:'id');
select is(t.errors(:'id'), null, 'a statement that does not cover payouts misses none');
update payops.batch set kinds = kinds || 'payout'::text;
select t.judge(:'id');
select is(t.errors(:'id'), 'channel_missing 60.00', 'one that does, does');
select t.cash('payout', 'wx' || :'id', -61, 0.30);
select is(t.errors(:'id'), 'fee_mismatch -0.20, platform_amount_low -1.00', 'its line is found by the reference');
select is(t.resolve(t.of(:'id', -0.20), 'book_fee'), 'debit fees 0.20, credit wechat receivable 0.20',
    'like a refund''s');

select t.payout(:'payer', 12) as id \gset
select t.succeed(:'id', 12);
create table t.lost as select * from pay.posting where ref = :'id';
delete from pay.posting where ref = :'id';
select t.cash('payout', 'wx' || :'id', -12, number => :'id');
select is(t.errors(:'id'), 'ledger_mismatch -12.00', 'the ledger is the third side');
select is(t.preview('ops', 'propose', array[t.ticket(:'id')], '{"resolution": "repost"}') #>> '{postings,0,name}',
    'Payer', 'and the account is its counterparty');
insert into pay.posting table t.lost;

select t.cash('payout', 'wx-stray', -7, number => 'D-stray');
select is(t.errors('D-stray'), 'platform_missing -7.00', 'a number that we never gave is no settlement');
select is(t.resolve(t.ticket('D-stray'), 'book_settlement'), 'debit bank 7.00, credit wechat receivable 7.00',
    'unless a person says so');

select t.payout(:'payer', 70) as id \gset
select t.resolve(t.ticket(t.cash('payout', 'wx' || :'id', -70)), 'book_settlement');
select t.succeed(:'id', 70), t.judge(:'id');
select is(t.errors('wx' || :'id'), 'recovery 70.00', 'a settlement that turns out to be our payout is recovered');
select is(t.resolve(t.ticket('wx' || :'id'), 'reverse'), 'debit wechat receivable 70.00, credit bank 70.00', 'whole');

select t.payout(:'payer', 80) as id \gset
select t.succeed(:'id', 80), t.judge(:'id'), t.cash('payout', 'unknown-ref', -80);
select t.resolve(t.ticket('unknown-ref'), 'link', jsonb_build_object('with', :'id'));
select is(concat(t.errors('unknown-ref'), t.errors(:'id')), '', 'or it is linked before it is booked');

select t.payout(:'payer', 90) as id \gset
select t.cash('payout', 'wx' || :'id', -90, number => :'id');
select is((select array_agg(says) from payops.testimony_of(payops.stuck_record_of('payout', :'id'))), '{paid}',
    'a fetched line is evidence');
select is(t.do('oncall', 'succeed', :'id', screen => 'stuck', expected => t.preview('oncall', 'succeed', array[:'id'],
    screen => 'stuck') #>> '{records,0,expected}'), 'done', 'on which a stuck payout succeeds');
select is(t.errors(:'id'), null, 'and its error closes');

select t.payout(:'payer', 11) as id \gset
select pay.report_failure(t.r(), 'payout', :'id', 'refused'), t.succeed(:'id', 11);
select t.as('worker', 'select payops.raise_conflicts()');
select is(t.errors(:'id'), 'status_mismatch -11.00', 'a conflict raises its error before any statement');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
