-- What Stripe's statements hold besides payments and refunds. Some of it has been booked, and some waits.

insert into demo.incident (course, day, at, channel, product, amount, wallet) values
    ('settlement booked', -5, '08:00:00', 'stripe', 10, 240, 0),
    ('settlement', -2, '08:00:00', 'stripe', 10, 685.20, 0),
    ('standalone fee booked', -5, '07:30:00', 'stripe', 10, 2.45, 0),
    ('standalone fee', -2, '07:30:00', 'stripe', 10, 3.15, 0),
    ('reserve withheld', -3, '07:45:00', 'stripe', 10, 50, 0),
    ('dispute written off, then won', -6, '11:24:08', 'stripe', 11, 48, 0);

insert into demo.course (course, after, step, args) values
    ('settlement', '0', 'line', '{"kind": "payout"}'),
    ('standalone fee', '0', 'line', '{"kind": "fee"}'),
    ('reserve withheld', '0', 'line', '{"kind": "other"}'),

    ('settlement booked', '0', 'line', '{"kind": "payout"}'),
    ('settlement booked', '1 day 02:10', 'ticket', '{"by": "ops", "type": "settlement", "action": "propose",
        "resolution": "book_settlement", "reason": "Stripe''s payout to our bank"}'),
    ('settlement booked', '1 day 06:40', 'ticket', '{"by": "finance", "type": "settlement", "action": "approve",
        "reason": "It is on the bank''s statement"}'),

    ('standalone fee booked', '0', 'line', '{"kind": "fee"}'),
    ('standalone fee booked', '1 day 02:45', 'ticket', '{"by": "ops", "type": "channel_fee", "action": "propose",
        "resolution": "book_fee", "reason": "Fraud screening"}'),
    ('standalone fee booked', '1 day 07:15', 'ticket', '{"by": "finance", "type": "channel_fee", "action": "approve",
        "reason": "As in the contract"}'),

    ('dispute written off, then won', '0', 'order', '{}'),
    ('dispute written off, then won', '9 s', 'paid', '{}'),
    ('dispute written off, then won', '22:00', 'line', '{"kind": "dispute", "fee": 15}'),
    ('dispute written off, then won', '2 days', 'ticket', '{"by": "ops", "type": "dispute", "action": "propose",
        "resolution": "write_off", "reason": "A stolen card; the merchant is not at fault"}'),
    ('dispute written off, then won', '2 days 00:02', 'ticket', '{"by": "ops", "type": "channel_fee",
        "action": "propose", "resolution": "book_fee", "reason": "The fee for the dispute"}'),
    ('dispute written off, then won', '2 days 03:30', 'ticket', '{"by": "finance2", "type": "dispute",
        "action": "approve", "reason": "We bear fraud"}'),
    ('dispute written off, then won', '2 days 03:32', 'ticket', '{"by": "finance2", "type": "channel_fee",
        "action": "approve", "reason": "As in the contract"}'),
    ('dispute written off, then won', '4 days 05:00', 'line', '{"kind": "dispute", "won": true}');

-- A sale's true line, made into one of `kind`: a dispute of it, or a movement of its amount that concerns no order.
create function demo.cash_line(sale demo.sale, line demo.line, args jsonb) returns demo.line
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    line.kind := args ->> 'kind';
    line.amount := case when args ? 'won' then line.amount else -line.amount end;
    line.fee := round((args ->> 'fee')::numeric, 2);
    line.channel_ref := demo.channel_ref(line.channel, line.kind, line.at, sale.number);
    if line.kind <> 'dispute' then
        line.order_no := '';
        line.channel_ref := case line.kind when 'payout' then 'po' else 'txn' end || substr(line.channel_ref, 3);
    end if;
    return line;
end $$;

-- The open ticket of a sale's order, or of the line that it stands for. `type` may be null.
create function demo.ticket_of(sale demo.sale, type text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    line demo.line := demo.true_line(sale);
    named text := case when sale.order_id is null and type is not null then (demo.cash_line(sale, line,
        jsonb_build_object('kind', case type when 'settlement' then 'payout' else 'fee' end))).channel_ref
        else line.order_no end;
begin
    return (select e.ticket from payops.error e
        where e.ref = named and e.state = 'open' and e.type = coalesce(ticket_of.type, e.type));
end $$;
