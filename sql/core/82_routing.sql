-- Choosing an order's channel. It can change only while the order is `pending`, before any request has left.

-- The channels to try for an order, best first: its own, then the routes in an order drawn by their scores. The draw
-- is a hash, so that asking again gives the same answer.
create or replace function pay.candidates(payment pay.order) returns text[]
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    failed text[];
begin
    select coalesce(array_agg(c.channel), '{}') into failed from pay.channel_call c
    where c.order_id = payment.id and c.shard = payment.shard and not c.ok;
    return array(select payment.channel where payment.channel is not null and payment.channel <> all (failed)) || array(
        select h.channel from pay.route_health h
        where payment.currency = any (h.currencies) and h.score > 0 and h.channel <> all (failed)
            and h.channel is distinct from payment.channel
        order by -ln(((hashtextextended(payment.id || h.channel, 0) & 2147483647) + 1) / 2147483649::float8)
            / nullif(h.score, 0));
end $$;

-- Returns the channel to send a pending order to, or null for one that the wallet pays.
create or replace function pay.route_order(request_id uuid, order_id text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['route_order', order_id]);
    at timestamptz := pay_base.now();
    payment pay.order;
    chosen text;
begin
    if earlier is not null then
        return nullif(earlier, '');
    end if;
    perform pay.lock_record('orders', order_id);
    payment := pay.find_order(order_id);
    if payment.status <> 'pending' then
        perform pay_base.refuse('not_pending', '%s is %s, so its channel can no longer change.', order_id,
            payment.status);
    elsif payment.charged = 0 then
        return null;
    end if;
    foreach chosen in array pay.candidates(payment) loop
        continue when not pay.begin_call(payment, chosen);
        if chosen is distinct from payment.channel then
            update pay.order o set channel = chosen, version = o.version + 1, updated_at = at
            where o.id = payment.id and o.shard = payment.shard;
            perform pay.note('orders', order_id, 'routed', concat_ws(' → ', payment.channel, chosen));
        end if;
        return pay.answer(request_id, chosen);
    end loop;
    perform pay_base.refuse('no_route', 'No channel can take %s in %s now. Try again later, or close it.', order_id,
        payment.currency);
    return null;
end $$;

-- How the call to the channel went, which says nothing of the payment. Returns `done`, or `already` if the order has no
-- call under way there.
create or replace function pay.report_call(
    request_id uuid, order_id text, channel text, outcome text, latency_ms integer default null
) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
    earlier text := pay.claim(request_id, array['report_call', order_id, channel, outcome, latency_ms::text], 'done');
    payment pay.order;
begin
    if earlier is not null then
        return earlier;
    end if;
    perform pay.checked_text(channel, 'channel', 100),
        pay.checked_choice(outcome, 'outcome', 'answered', 'failed', 'not_sent');
    if latency_ms not between 0 and 86400000 then
        perform pay_base.refuse('value_out_of_range', '%s must be from %s to %s.', 'latency_ms', '0', '86400000');
    end if;
    perform pay.lock_record('orders', order_id);
    payment := pay.find_order(order_id);
    -- Or the order could be routed again with a request out.
    if payment.status = 'pending' and outcome <> 'not_sent' then
        perform pay_base.refuse('not_sent', '%s is pending. Commit send_order before calling a channel.', order_id);
    end if;
    if payment.channel = channel then
        if pay.end_call(payment, outcome = 'answered', latency_ms) then
            return 'done';
        end if;
    end if;
    return pay.answer(request_id, 'already');
end $$;

grant execute on function pay.route_order, pay.report_call to pay_app;
