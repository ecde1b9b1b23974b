-- payops on Kill Bill: purchases and captures as orders, and refunds. The channel is the payment plugin's name.
-- Load it after `payops db init --no-core`, with Kill Bill's schema on the search_path, and run that command again. In
-- the worker's config, beside the login and the tenant's headers:
--
--   [actions]
--   url = https://killbill.example.com/1.0/kb/paymentTransactions/{id}
--
-- Kill Bill has no index on time, so every list and reconciliation reads the whole table until you run:
--
--   create index concurrently payops_created on payment_transactions (created_date, id);
--   create index concurrently payops_effective on payment_transactions (effective_date);

-- The id is the transaction's own: the attempts at one payment share their external key.
create view payops_source.orders as
select t.id, t.created_date as created_at, t.transaction_status as status, t.updated_date as updated_at,
    trim_scale(t.amount) as amount, t.currency, m.plugin_name as channel, t.effective_date as paid_at,
    case when t.transaction_status = 'SUCCESS' and t.processed_currency = t.currency
        then trim_scale(nullif(t.processed_amount, 0)) end as charged,
    p.account_id as payer
from payment_transactions t
join payments p on p.id = t.payment_id
left join payment_methods m on m.id = p.payment_method_id
where t.transaction_type in ('PURCHASE', 'CAPTURE');

-- A refund belongs to a whole payment. Where that was captured in parts, its order is the first of them.
create view payops_source.refunds as
select t.id, o.id as order_id, t.created_date as created_at, t.transaction_status as status,
    t.updated_date as updated_at, trim_scale(t.amount) as amount, t.currency, m.plugin_name as channel,
    t.effective_date as refunded_at,
    case when t.transaction_status = 'SUCCESS' and t.processed_currency = t.currency
        then trim_scale(nullif(t.processed_amount, 0)) end as charged
from payment_transactions t
join payments p on p.id = t.payment_id
left join payment_methods m on m.id = p.payment_method_id
left join payment_transactions o on o.payment_id = t.payment_id and o.record_id = (
    select min(f.record_id) from payment_transactions f
    where f.payment_id = t.payment_id and f.transaction_type in ('PURCHASE', 'CAPTURE')
        and f.transaction_status = 'SUCCESS')
where t.transaction_type = 'REFUND';

create view payops_source.statuses (entity, status, state) as
select e, s.* from unnest(array['orders', 'refunds']) e,
    (values ('SUCCESS', 'succeeded'), ('PENDING', 'processing'), ('UNKNOWN', 'processing'),
        ('PAYMENT_FAILURE', 'failed'), ('PLUGIN_FAILURE', 'failed'), ('PAYMENT_SYSTEM_OFF', 'failed')) s;

-- The call is for a PENDING transaction, and Kill Bill refuses it for any other. Its admin call takes any, but
-- overwrites whatever state it finds.
create function payops_source.preview(action text, entity text, id text, args jsonb) returns jsonb
language sql stable security definer set search_path = pg_catalog, pg_temp
return (
    select case
        when t.id is null or action not in ('succeed', 'fail') then jsonb_build_object('refusal',
            pay_base.message('killbill_only', 'Kill Bill has no ledger. It can only settle a pending transaction.'))
        when t.transaction_status <> 'PENDING' then jsonb_build_object('refusal', pay_base.message('killbill_status',
            'Kill Bill safely settles only what is PENDING, and this is %s. Mend it in Kill Bill.',
            t.transaction_status))
        when action = 'succeed' and ((args ->> 'amount')::numeric, upper(args ->> 'currency'))
            is distinct from (t.amount, upper(t.currency))
        then jsonb_build_object('refusal', pay_base.message('killbill_amount',
            'Kill Bill can only settle it for its own amount, %s.', pay_base.money(t.amount, t.currency)))
        else jsonb_build_object(
            'call', jsonb_build_object('body', jsonb_build_object('paymentId', t.payment_id,
                'status', case action when 'succeed' then 'SUCCESS' else 'PAYMENT_FAILURE' end)),
            'changes', jsonb_build_array(jsonb_build_object('entity', entity, 'id', t.id, 'from', 'processing',
                'to', case action when 'succeed' then 'succeeded' else 'failed' end)))
    end
    from (select preview.id) k
    left join payment_transactions t on t.id = k.id and entity in ('orders', 'refunds'));

create function payops_source.act(request_id uuid, action text, entity text, id text, expected jsonb, args jsonb,
    out outcome text, out message jsonb)
language sql stable
begin atomic
    select case when p ->> 'call' is null then 'refused' else 'queued' end, nullif(p -> 'refusal', 'null')
    from payops_source.preview(action, entity, id, args) p;
end;

revoke all on function payops_source.preview, payops_source.act from public;
