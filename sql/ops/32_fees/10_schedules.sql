-- Which fee schedule is in force, what it makes of an amount, and how that reads. A merchant's terms take the shape of
-- a channel's here.

create or replace function payops.decimals_of(currency text) returns integer
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return (select c.decimals from pay_base.currency c where c.code = decimals_of.currency collate "C");
end $$;

-- Its rate is null where there is none.
create or replace function payops.schedule_on(channel text, kind text, currency text, day date)
returns payops.fee_schedule language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    return (
        select s from payops.fee_schedule s
        where s.channel = channel collate "default" and s.kind = kind collate "default"
            and s.currency = currency collate "default" and s.starts_on <= day
        order by s.starts_on desc, s.id desc limit 1);
end $$;

create or replace function payops.scheduled_fee(s payops.fee_schedule, amount numeric) returns numeric
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    return case when s.rate is not null then
        pay_base.fee(amount, s.rate, s.fixed, s.minimum, s.cap, s.rounding, payops.decimals_of(s.currency)) end;
end $$;

-- The scheduled fee if the one that was charged is further from it than the tolerance, or else null.
create or replace function payops.fee_missed(
    channel text, kind text, day date, amount numeric, currency text, charged numeric)
returns numeric language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    schedule constant payops.fee_schedule := payops.schedule_on(channel, kind, currency, day);
    fee constant numeric := payops.scheduled_fee(schedule, amount);
begin
    return case when abs(charged - fee) > schedule.tolerance then fee end;
end $$;

create or replace function payops.has_schedules(channel text, kind text) returns boolean
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
begin
    return exists (
        select from payops.fee_schedule s
        where s.channel = channel collate "default" and s.kind = kind collate "default");
end $$;

-- Two more columns for the client's query of a day's records, the scheduled fee and its tolerance; or none, where no
-- schedule is in force. The terms are literals, so a row costs only the arithmetic that they call for.
create or replace function payops.schedule_columns(channel text, kind text, day date, view_name text) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    -- Most sources spell a currency in capitals, and a comparison is cheaper than a conversion.
    arm constant text := ' when s.currency::text = %1$L or upper(s.currency::text collate "C") = %1$L then %2$s';
begin
    return coalesce((
        select format(', case%s end, case%s end',
            string_agg(format(arm, s.currency, format('pay_base.fee(%s, %L, %L, %L, %L, %L, %s)',
                payops.source_expression(view_name, 'charged'), s.rate, s.fixed, s.minimum, s.cap, s.rounding,
                payops.decimals_of(s.currency))), '' order by s.currency),
            string_agg(format(arm, s.currency, format('%L::numeric', s.tolerance)), '' order by s.currency))
        from (select distinct f.currency from payops.fee_schedule f where f.channel = channel and f.kind = kind) c,
            payops.schedule_on(channel, kind, c.currency, day) s
        where s.rate is not null
        having count(*) > 0), '');
end $$;

-- Such as "2.9% + 0.30".
create or replace function payops.fee_formula(rate numeric, fixed numeric) returns text
language sql immutable
return rate::text || '%' || case sign(fixed) when 1 then ' + ' || fixed::text when -1 then ' - ' || (-fixed)::text
    else '' end;

-- Such as "2.9% + 0.30 ≥0.50 ≤25.00 half_up ±0.01", or "-" for none.
create or replace function payops.terms_text(s payops.fee_schedule) returns text
language sql immutable
return case when s.rate is null then '-' else concat_ws(' ', payops.fee_formula(s.rate, s.fixed),
    '≥' || s.minimum::text, '≤' || s.cap::text, s.rounding, '±' || nullif(s.tolerance, 0)::text) end;

create or replace function payops.fee_arithmetic(s payops.fee_schedule, amount numeric) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    decimals constant integer := payops.decimals_of(s.currency);
    exact constant numeric := payops.scaled(amount * s.rate * 0.01 + s.fixed, decimals);
    rounded constant numeric := pay_base.rounded(abs(exact), s.rounding, decimals);
    fee constant numeric := payops.scheduled_fee(s, amount);
    sum constant text := format('%s × %s = %s', payops.scaled(amount, decimals), payops.fee_formula(s.rate, s.fixed),
        exact);
begin
    return case
        when abs(fee) > rounded then pay_base.message('fee_minimum', '%s, raised to the minimum of %s', sum, fee::text)
        when abs(fee) < rounded then pay_base.message('fee_cap', '%s, held to the cap of %s', sum, fee::text)
        when fee <> exact then pay_base.message('fee_rounded', '%s, rounded (%s) to %s', sum, s.rounding, fee::text)
        else to_jsonb(sum)
    end;
end $$;

-- A small, an uneven and a large amount, the last large enough to meet the cap.
create or replace function payops.example_amounts(s payops.fee_schedule) returns numeric[]
language sql stable
return array(
    select round(greatest(n * pay_base.minor_unit(d), case n when 1000000 then
        ceil(200 * s.cap / nullif(abs(s.rate), 0)) end), d)
    from unnest('{100,12345,1000000}'::integer[]) n, payops.decimals_of(s.currency) d
    where s.rate is not null order by n);

-- `whole` is true for a merchant's schedule, which never takes more than the payment.
create or replace function payops.fee_examples(s payops.fee_schedule, whole boolean)
returns table (amount numeric, fee numeric, currency text, arithmetic jsonb)
language sql stable
begin atomic
    select a, case when whole then least(f, a) else f end, s.currency,
        case when whole and f > a
            then pay_base.message('fee_whole', '%s is held to the payment of %s', f::text, a::text)
            else payops.fee_arithmetic(s, a) end
    from unnest(payops.example_amounts(s)) a, payops.scheduled_fee(s, a) f;
end;
