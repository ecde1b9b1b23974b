-- Each invariant of payops_source.violations is broken in turn, behind the functions' back.
\ir include/core.sql
select no_plan();

select t.account('王小明', 100) as ming, t.account('云南茶业', kind => 'merchant') as shop \gset
select t.paid(:'ming', :'shop', 128, 28) as paid, pay.transfer(t.r(), :'ming', :'shop', 5, 'CNY') as transfer,
    pay.tcc_try(t.r(), 'x', 'a', :'ming', :'shop', 7, 'CNY') as held \gset
select pay.create_refund(t.r(), :'paid', 60) as refund \gset
select is(t.violations(), null, 'all is well at first');

create function t.after(damage text) returns text language plpgsql as $$
begin
    execute damage;
    raise exception '%', coalesce(t.violations(), 'nothing');
exception when raise_exception then
    return sqlerrm;
end $$;

select is(t.after(format(damage, :'ming', :'shop', :'paid', :'transfer', :'held', :'refund')), broken, damage)
from (values
    ('update pay.account set balance = balance + 0.01 where id = %1$L', 'balance_equals_flows'),
    ('delete from pay.account where id = %2$L', 'balance_equals_flows'),
    ('update pay.flow set journal_id = 0 where ref = %4$L and debit', 'journal_balances'),
    ('update pay.flow set balance_after = 0 where ref = %4$L and debit', 'balance_after_follows'),
    ('delete from pay.flow where ref = %4$L', 'balance_after_follows balance_equals_flows'),
    ('update pay.flow set debit = not debit where ref = %4$L', 'flow_fits_account'),
    ('update pay.flow set currency = ''USD'' where ref = %4$L', 'flow_fits_account'),
    ('update pay.account set held = 0 where id = %1$L', 'held_equals_reservations'),
    ('update pay.account set held = 1 where id = %2$L', 'held_equals_reservations'),
    ('update pay.account set held = 99 where id = %1$L; update pay.reservation set amount = 99 where id = %5$L',
        'not_overdrawn'),
    ('update pay.global_transaction set decision = ''cancel'' where order_id = %3$L', 'reservation_follows_decision'),
    ('update pay.refund set amount = 129 where id = %6$L', 'refunds_within_cap'),
    ('update pay.order set refunded = 0 where id = %3$L', 'refunds_within_cap'),
    ('reset citus.enable_ddl_propagation;
      alter table pay.order drop constraint order_refund_cap; update pay.order set clawed_back = 69 where id = %3$L',
        'refunds_within_cap'),
    ('delete from pay.posting where ref = %3$L', 'postings_equal_flows'),
    ('update pay.posting set channel = ''alipay'' where ref = %3$L', 'postings_equal_flows')
) cases (damage, broken);

select throws_ok(format('update pay.order set clawed_back = 69 where id = %L', :'paid'), '23514', null,
    'a constraint stands behind the refund cap too');
select * from finish();
