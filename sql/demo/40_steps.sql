-- The steps of a course. Those of a channel are about the sale's refund once it has one, and until then its order.
--
--   order        makes the order and, unless `send` is false, sends it
--   close        closes it
--   payout       makes and sends a payout, which then stands for the order
--   refund       asks for a refund of all of it, or of a `share`
--   paid         the channel's notice of success. It adds a line, as `line` says: false, or the args of that step.
--                With `fee` false, the notice names no fee; with `ago`, it comes that long after the payment
--   failed       the channel's notice of failure
--   line         a statement line, true unless changed by `more`, `fee_rate`, `channel`, `currency`, `kind` or `again`
--   answer       what the worker hears when it asks the channel
--   post again   a faulty job books the payment a second time
--   transfer     from wallet to wallet
--   try, decide, confirm, cancel   a coordinator's calls
--   ticket, stuck, freeze, period  a person (`by`) takes an action, with the other args as its fields. `type` picks
--                                  one of a sale's errors

create function demo.account_of(name text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (select p.account from demo.party p where p.name = account_of.name);
end $$;

-- What the channel truly did. A sale without an order has a number that only the channel knows.
create function demo.true_line(sale demo.sale) returns demo.line
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    line demo.line;
begin
    line.channel := sale.channel;
    line.at := pay_base.now();
    line.kind := case when sale.refund_id is not null then 'refund' when sale.order_id like 'D%' then 'payout'
        else 'payment' end;
    line.order_no := coalesce(sale.order_id, 'QR' || to_char(sale.at, 'YYYYMMDDHH24MISS'));
    line.order_ref := demo.channel_ref(sale.channel, 'payment', sale.at, sale.number);
    line.refund_no := sale.refund_id;
    line.channel_ref := demo.channel_ref(sale.channel, line.kind, sale.at, sale.number);
    line.amount := round(least(sale.refund, sale.amount - sale.wallet), 2);
    line.currency := sale.currency;
    line.fee := demo.fee(sale.channel, line.kind, line.amount);
    line.subject := sale.subject;
    return line;
end $$;

create procedure demo.add_line(sale demo.sale, args jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    line demo.line := demo.true_line(sale);
begin
    line.amount := line.amount + coalesce((args ->> 'more')::numeric, 0);
    line.fee := coalesce(round(line.amount * (args ->> 'fee_rate')::numeric, 2), line.fee);
    line.channel := coalesce(args ->> 'channel', line.channel);
    line.currency := coalesce(args ->> 'currency', line.currency);
    if line.kind = 'payout' then
        line.amount := -line.amount;
    elsif args ? 'again' then
        line.channel_ref := demo.channel_ref(line.channel, line.kind, line.at, sale.number + 500);
        line.order_ref := line.channel_ref;
    elsif args ? 'kind' then
        line := demo.cash_line(sale, line, args);
    end if;
    insert into demo.line (channel, at, kind, order_no, order_ref, refund_no, channel_ref, amount, currency, fee,
        subject)
    values (line.channel, line.at, line.kind, line.order_no, line.order_ref, line.refund_no, line.channel_ref,
        line.amount, line.currency, line.fee, line.subject);
end $$;

-- Empties the outbox. With a `failure`, its messages run out of attempts instead.
create procedure demo.deliver(failure text)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    message_id text;
begin
    for message_id in select m.id from pay.message m where m.next_at is not null order by m.next_at loop
        if failure is null then
            perform pay.message_sent(demo.request(), message_id);
        else
            while pay.message_failed(demo.request(), message_id, failure) = 'pending' loop
            end loop;
        end if;
    end loop;
end $$;

create procedure demo.play_service(sale demo.sale, step text, args jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    payer text := demo.account_of(sale.payer);
    payee text := demo.account_of(sale.payee);
    xid text := 'checkout-' || left(demo.trace_id(sale.number), 12);
begin
    case step
        when 'order' then
            sale.order_id := pay.create_order(demo.request(), payer, payee, sale.amount, sale.currency,
                demo.merchant_order_no(sale.at, sale.number), sale.channel, sale.wallet, sale.subject,
                demo.trace_id(sale.number));
            update demo.sale s set order_id = sale.order_id where s.number = sale.number;
            if not args ? 'send' then
                perform pay.send_order(demo.request(), sale.order_id);
            end if;
        when 'close' then
            perform pay.close_order(demo.request(), sale.order_id, 'not paid within 15 minutes');
        when 'refund' then
            sale.refund := round(sale.amount * coalesce((args ->> 'share')::numeric, 1), 2);
            sale.refund_id := pay.create_refund(demo.request(), sale.order_id, sale.refund, args ->> 'reason');
            update demo.sale s set refund_id = sale.refund_id, refund = sale.refund where s.number = sale.number;
        when 'payout' then
            call demo.pay_out(sale, args);
        when 'transfer' then
            perform pay.transfer(demo.request(), payer, payee, sale.amount, sale.currency, sale.subject);
        when 'try' then
            perform pay.tcc_try(demo.request(), xid, args ->> 'branch', payer, payee,
                coalesce((args ->> 'amount')::numeric, sale.amount), sale.currency);
        when 'decide' then
            perform pay.tcc_decide(demo.request(), xid, args ->> 'decision');
        when 'confirm' then
            perform pay.tcc_confirm(demo.request(), xid, args ->> 'branch');
        when 'cancel' then
            perform pay.tcc_cancel(demo.request(), xid, args ->> 'branch');
        when 'post again' then
            perform pay_base.refuse(a.message)
            from payops_source.act(demo.request(), 'post', 'orders', sale.order_id, null, jsonb_build_object(
                'ticket', 'replay-job', 'kind', 'repost', 'channel', sale.channel, 'currency', sale.currency,
                'legs', jsonb_build_array(
                    jsonb_build_object('side', 'debit', 'role', 'receivable', 'amount', sale.amount),
                    jsonb_build_object('side', 'credit', 'role', 'counterparty', 'amount', sale.amount)))) a;
    end case;
end $$;

create procedure demo.play_channel(sale demo.sale, step text, args jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    director constant text := session_user;
    line demo.line := demo.true_line(sale);
    ref text := coalesce(sale.refund_id, sale.order_id);
    entity text := case line.kind when 'payment' then 'order' else line.kind end;
    request uuid := demo.request();
begin
    case step
        when 'line' then
            call demo.add_line(sale, args);
        when 'failed' then
            perform pay.report_failure(request, line.kind, ref, args ->> 'reason');
        when 'paid' then
            if args -> 'line' is distinct from 'false' then
                call demo.add_line(sale, args -> 'line');
            end if;
            if pay.report_success(request, line.kind, ref, line.channel, line.channel_ref, line.amount, line.currency,
                case when not args ? 'fee' then line.fee end,
                line.at - coalesce((args ->> 'ago')::interval, '0')) = 'conflict' then
                perform demo.become('worker');
                perform payops.raise_conflicts();
            end if;
        when 'answer' then
            if args ->> 'answer' = 'paid' then
                line.amount := line.amount + coalesce((args ->> 'more')::numeric, 0);
                line.at := line.at - interval '9 min 52 s';
            else
                line := null;
            end if;
            perform demo.become('worker');
            perform payops.record_answer(request, entity, ref, sale.channel, args ->> 'answer',
                line.amount, line.currency, line.channel_ref, line.fee, line.at);
    end case;
    if session_user <> director then
        perform demo.become(director);
    end if;
end $$;

-- Through the gate, as the console does it.
create procedure demo.play_person(sale demo.sale, step text, args jsonb)
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    director constant text := session_user;
    request constant uuid := demo.request();
    screen constant text := case when step = 'ticket' or args ->> 'action' = 'approve' then 'tickets'
        when step = 'freeze' then 'accounts' when step = 'period' then 'periods' else step end;
    action constant text := coalesce(args ->> 'action', step);
    fields constant jsonb := args - 'by' - 'action' - 'type';
    ids text[] := array[case step
        when 'ticket' then demo.ticket_of(sale, args ->> 'type')
        when 'freeze' then demo.account_of(sale.payer)
        when 'period' then coalesce((select t.id from payops.ticket t where t.holds = payops.closing_key()),
            payops.period_of(sale.at::date - 1))
        else sale.order_id
    end];
    -- A ticket's is known without a preview, which for a closing would work out the month's report once more.
    expected constant text := case screen when 'tickets' then payops.ticket_token(payops.ticket_named(ids[1])) end;
    result record;
begin
    if screen = 'periods' then
        call demo.summarise();
    end if;
    perform demo.become(args ->> 'by');
    perform payops.act(request, screen, action, ids,
        array[coalesce(expected, payops.preview(screen, action, ids, fields) #>> '{records,0,expected}')], fields);
    select * into strict result from payops.outcomes(request);
    if result.outcome <> 'done' then
        raise exception 'the demo''s "%" could not %: %', sale.course, action, pay_base.render(result.message);
    end if;
    perform demo.become(director);
end $$;

-- Plans are made while the tables are empty, and would keep their scans as the tables fill.
create procedure demo.play_until(until timestamptz)
language plpgsql set search_path = pg_catalog, pg_temp set enable_seqscan = off
set plan_cache_mode = force_generic_plan as $$
declare
    event demo.event;
    sale demo.sale;
begin
    for event in
        with due as (delete from demo.event e where e.at <= until returning *)
        select * from due d order by d.at, d.sale, d.position
    loop
        perform demo.set_clock(event.at);
        select * into strict sale from demo.sale s where s.number = event.sale;
        if event.step in ('paid', 'failed', 'line', 'answer') then
            call demo.play_channel(sale, event.step, event.args);
        elsif event.step in ('ticket', 'stuck', 'freeze', 'period') then
            call demo.play_person(sale, event.step, event.args);
        else
            call demo.play_service(sale, event.step, event.args);
        end if;
        call demo.deliver(event.args ->> 'undeliverable');
    end loop;
    perform demo.set_clock(until);
end $$;
