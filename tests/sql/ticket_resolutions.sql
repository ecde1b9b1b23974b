-- What each resolution posts, when it is refused, and that no money is adjusted twice.
\ir include/tickets.sql
select no_plan();
select payer, shop from t.party \gset

create function t.recommended(ticket text) returns text language sql
return (select recommended from payops.tickets where id = ticket);

select t.sent(:'payer', :'shop', 128, 28) as id \gset
select t.succeed(:'id', 100), t.line(:'id', 100);
select is(t.errors(:'id'), null, 'a wallet paid 28 of 128 and the channel 100: no error');

select t.line(t.order(100), 90) as id \gset
select is((select type || ' ' || state || ' ' || amount from payops.tickets where id = t.ticket(:'id')),
    'platform_amount_high pending 10.00', 'an error opens a ticket');
select is(t.posted(t.ticket(:'id')), null, 'detection posts nothing');
select is(t.propose(t.ticket(:'id'), 'take_as_income'), 'refused wrong_resolution', 'a shortage is no income');
select is(t.propose(t.ticket(:'id'), 'write_off', '{"account": "payee"}'), 'refused unused_account',
    'an account that would be ignored is refused');
select is(t.resolve(t.ticket(:'id'), 'write_off'), 'debit loss 10.00, credit wechat receivable 10.00', 'write_off');
select t.judge(:'id');
select is(t.errors(:'id'), null, 'a recheck after a write-off raises no new error');
select is((select amount from payops_source.orders where id = :'id'), 100.00, 'the order keeps its amount');

update payops.line set amount = 85 where key = :'id';
select t.judge(:'id');
select is(t.errors(:'id'), 'recovery -5.00', 'when the line falls further, only the change is an error');
select is(t.resolve(t.ticket(:'id'), 'write_off'), 'debit loss 5.00, credit wechat receivable 5.00',
    'and only what remains is posted');
update payops.line set amount = 100 where key = :'id';
select t.judge(:'id');
select is(t.recommended(t.ticket(:'id')), 'reverse', 'when the shortage goes away, its reversal is recommended');
select is(t.resolve(t.ticket(:'id'), 'reverse'), 'debit wechat receivable 5.00, credit loss 5.00',
    'the newest is undone');
select is(t.resolve(t.ticket(:'id'), 'reverse'), 'debit wechat receivable 10.00, credit loss 10.00',
    'then the one before');
select is(t.errors(:'id'), null, 'and nothing remains');

select t.line(t.order(100), 70) as id \gset
select is(t.propose(t.ticket(:'id'), 'claw_back'), 'refused no_account', 'claw_back needs an account');
select matches(t.propose(t.ticket(:'id'), 'claw_back', '{"account": "A0000000"}'), '^refused', 'that exists');
select is(t.resolve(t.ticket(:'id'), 'claw_back', '{"account": "payee"}'),
    'debit Shop 30.00, credit wechat receivable 30.00',
    'claw_back');
select isnt(t.refusal('select pay.create_refund(t.r(), %L, 71)', :'id'), null,
    'what was clawed back cannot be refunded');

select t.ticket(:'id') as clawed \gset
select is(t.do('ops', 'reverse', :'clawed'), 'done', 'reversing opens a ticket');
select t.newest() as reversal \gset
select is(t.do('oncall', 'reverse', :'clawed'), 'refused live_proposal', 'one at a time');
select is(t.do('finance', 'approve', :'reversal'), 'done', 'which is approved like any other');
select is(t.posted(:'reversal'), 'debit wechat receivable 30.00, credit Shop 30.00', 'and posts the mirror journal');
select is((select reversed_by from payops.tickets where id = :'clawed'), :'reversal', 'linked to the original');
select is(t.do('ops', 'reverse', :'clawed'), 'refused reversed', 'once');
select is(t.do('ops', 'reverse', :'reversal'), 'refused not_reversible', 'a reversal is not reversed');
select is(t.errors(:'id'), 'recovery -30.00', 'the shortage is in sight again');
select is(t.refusal('select pay.create_refund(t.r(), %L, 71)', :'id'), null, 'and the refund cap is back');

select t.line(t.order(100), 120) as id \gset
select is(t.resolve(t.ticket(:'id'), 'credit_account', jsonb_build_object('account', :'payer')),
    'debit wechat receivable 20.00, credit Payer 20.00', 'credit_account');
select t.line('P-stray', 7) as id \gset
select is(t.resolve(t.ticket(:'id'), 'take_as_income'), 'debit wechat receivable 7.00, credit other_income 7.00',
    'take_as_income');

select t.line('R-stray', 40) as paid_back \gset
select is(t.recommended(t.ticket(:'paid_back')), null, 'with nothing held, no release is recommended');
select is(t.propose(t.ticket(:'paid_back'), 'release_refund'), 'refused not_held', 'or allowed');
select t.line(t.order(40), 40) as id \gset
select t.line(:'id', 40, channel_ref => 'second');
select is(t.recommended(t.ticket(:'id', 'duplicate')), 'hold_for_refund', 'a second payment is to be paid back');
select is(t.resolve(t.ticket(:'id'), 'hold_for_refund'), 'debit wechat receivable 40.00, credit refunds_payable 40.00',
    'hold_for_refund');
select is(t.recommended(t.ticket(:'paid_back')), 'release_refund', 'then its release is recommended');
select is(t.resolve(t.ticket(:'paid_back'), 'release_refund'),
    'debit refunds_payable 40.00, credit wechat receivable 40.00',
    'release_refund');

select pay.create_refund(t.r(), t.order(50), 50) as refund \gset
select t.succeed(:'refund', 50), t.line(:'refund', 45);
select is(t.propose(t.ticket(:'refund'), 'take_as_income'), 'refused wrong_resolution',
    'a refund''s surplus is never income');
select is(t.resolve(t.ticket(:'refund'), 'credit_account', '{"account": "payer"}'),
    'debit wechat receivable 5.00, credit Payer 5.00', 'it goes to the payer of its order');

select t.line(t.order(128, 0.77), 127, 1.28) as id \gset
select is(t.propose(t.ticket(:'id', 'fee_mismatch'), 'write_off'), 'refused wrong_resolution',
    'a fee is booked as a fee');
select is(t.propose(t.ticket(:'id', 'fee_mismatch'), 'book_fee'), 'done', 'as recommended');
select is(t.propose(t.ticket(:'id', 'platform_amount_high'), 'write_off'), 'refused live_proposal',
    'a record has one live proposal');
select t.do('finance', 'approve', t.ticket(:'id', 'fee_mismatch'));
select is(t.posted(t.ticket(:'id', 'fee_mismatch')), 'debit fees 0.51, credit wechat receivable 0.51', 'book_fee');
select is(t.resolve(t.ticket(:'id', 'platform_amount_high'), 'dismiss'), 'nothing', 'dismiss posts nothing');
select t.judge(:'id');
select is(t.errors(:'id'), null, 'and the error stays closed');
select t.line(t.order(128, 1.28), 128, 0.77) as id \gset
select is(t.resolve(t.ticket(:'id'), 'book_fee'), 'debit wechat receivable 0.51, credit fees 0.51',
    'a lower fee comes back');

select t.order(60) as id \gset
select t.act('post', 'orders', :'id', t.journal('repost', 'counterparty', 'receivable', 15)), t.line(:'id', 60);
select is(t.errors(:'id'), 'ledger_mismatch 15.00', 'a ledger that lacks part of a payment');
select is(t.resolve(t.ticket(:'id'), 'repost'), 'debit wechat receivable 15.00, credit Shop 15.00', 'is reposted');
select is(t.errors(:'id'), null, 'and the repost is then no error of its own');
select t.do('ops', 'reverse', t.ticket(:'id'));
select t.do('finance', 'approve', t.newest());
select is(t.errors(:'id'), 'recovery 15.00', 'reversed, it is missing again');

select t.line(t.order(80, 0.50), 80, 0.50, 'alipay') as id \gset
select t.judge(:'id');
select is(t.resolve(t.ticket(:'id', 'channel_mismatch'), 'reclassify'),
    'debit alipay receivable 80.00, credit wechat receivable 80.00, '
    'debit wechat receivable 0.50, credit alipay receivable 0.50',
    'reclassify moves the gross and its fee to the other receivable');
select t.judge(:'id'), t.judge(:'id', 'alipay');
select is(t.errors(:'id'), null, 'and neither channel misses it');

select t.line(t.order(70), 10, currency => 'USD') as id \gset
select is(t.resolve(t.ticket(:'id'), 'reclassify'),
    'debit other_income 70.00, credit wechat receivable 70.00, '
    'debit wechat receivable 10.00, credit other_income 10.00',
    'a wrong currency takes a journal in each');
select is(t.errors(:'id'), null, 'and is settled');

select t.order(33) as id, t.line('P-typo', 33) as typo \gset
select t.judge(:'id');
select is(t.propose(t.ticket(:'typo'), 'link', '{"with": "P-none"}'), 'refused no_record', 'a link needs a record');
select is(t.propose(t.ticket(:'id'), 'link', '{"with": "P-stray"}'), 'refused no_line',
    'and a line that is not yet adjusted');
select is(t.resolve(t.ticket(:'typo'), 'link', jsonb_build_object('with', :'id')), 'nothing', 'link posts nothing');
select is(t.state(t.ticket(:'id', 'channel_missing')), 'closed', 'and the record''s own ticket closes');

select t.line(t.order(20), 20) as id \gset
select t.line(:'id', -20, kind => 'dispute', channel_ref => 'dp1');
select is(t.resolve(t.ticket(:'id', 'dispute'), 'claw_back', '{"account": "payee"}'),
    'debit Shop 20.00, credit wechat receivable 20.00', 'a dispute is a shortage');

select t.line(t.unpaid(55), 55, 0.33) as id \gset
select is(t.recommended(t.ticket(:'id')), 'complete', 'a payment that the platform missed');
select is(t.resolve(t.ticket(:'id'), 'complete'), 'nothing', 'makes no journal of the ticket''s');
select is((select status || ' ' || fee from payops_source.orders where id = :'id'), 'succeeded 0.33',
    'but takes the success path');
select is(t.errors(:'id'), null, 'after which the three sides agree');
select t.line(t.unpaid(55), 56) as id \gset
select is(t.propose(t.ticket(:'id'), 'complete'), 'refused other_amount', 'another amount completes nothing');
select is(t.recommended(t.ticket(:'id')), 'hold_for_refund', 'it is a surplus');

select t.order(100) as id \gset
select pay.create_refund(t.r(), :'id', 60) as refund \gset
select pay.report_failure(t.r(), 'refund', :'refund'), t.succeed(:'refund', 60);
select t.as('ops', 'select payops.raise_conflicts()');
select is(t.resolve(t.ticket(:'refund'), 'complete'), 'nothing',
    'a failed refund that the channel paid is mended by a ticket');
select is(t.status(:'refund'), 'succeeded', 'which revives it');
select pay.create_refund(t.r(), :'id', 40) as refund \gset
select pay.report_failure(t.r(), 'refund', :'refund'), pay.create_refund(t.r(), :'id', 40), t.line(:'refund', 40);
select matches(t.propose(t.ticket(:'refund'), 'complete'), '^refused', 'but not past the refund cap');
select is(t.recommended(t.ticket(:'refund')), 'claw_back', 'where it is a shortage');

select t.line(t.unpaid(45), 45) as id \gset
select t.propose(t.ticket(:'id'), 'credit_account', '{"account": "payee"}'), t.seen(t.ticket(:'id')) as seen \gset
select t.succeed(:'id', 45);
select is(t.do('finance', 'approve', t.ticket(:'id'), expected => :'seen'), 'stale went_away',
    'an order that was settled during review is not paid again');
select is(t.state(t.ticket(:'id')) || coalesce(t.posted(t.ticket(:'id')), ''), 'closed',
    'its ticket closes, with no posting');

select t.line(t.unpaid(45), 45) as id \gset
select t.resolve(t.ticket(:'id'), 'credit_account', '{"account": "payee"}');
select is(t.succeed(:'id', 45), 'conflict', 'the core does not let a callback pay a credited surplus again');
select t.act('succeed', 'orders', :'id', t.said(45) - 'channel_ref'), t.judge(:'id');
select is(t.errors(:'id'), 'recovery -45.00', 'where a source does pay it again, that is a recovery');
select is(t.resolve(t.ticket(:'id'), 'reverse'), 'debit Shop 45.00, credit wechat receivable 45.00',
    'which takes the credit back');

select pay.create_order(t.r(), :'payer', :'shop', 25, 'CNY', 'late', 'wechat') as id \gset
select pay.close_order(t.r(), :'id'), t.succeed(:'id', 25);
select t.as('ops', 'select payops.raise_conflicts()');
select t.line(:'id', 25);
select is((select count(*) from payops.tickets where ref = :'id'), 1::bigint,
    'a late callback and the statement''s line make one ticket');

select is(t.broken(), null, 'verify passes after all of it');
select * from finish();
