-- What the payment core and payops both speak in: the clock, currencies, and sentences that a client can translate.

create or replace function pay_base.now() returns timestamptz
language sql stable parallel safe
return now();

-- Filled by `db init` from the program's own list, before any migration can refer to it.
create table if not exists pay_base.currency (
    code text collate "C" primary key,
    decimals smallint not null
);

-- An amount for a sentence, such as "1,280.00 CNY". It never rounds.
create or replace function pay_base.money(amount numeric, currency text) returns text
language sql stable parallel safe set search_path = pg_catalog, pg_temp as $$
    select rtrim(to_char(amount, 'FM999,999,999,999,999,999,990.' || repeat('0', greatest(min_scale(amount), coalesce(
               (select decimals from pay_base.currency where code = upper(money.currency)), 2)))), '.')
           || coalesce(' ' || upper(currency), '')
$$;

-- `template` is a literal English sentence with a %s for each argument, and is the key of its translations.
create or replace function pay_base.message(code text, template text, variadic args text[] default '{}') returns jsonb
language sql stable parallel safe
return jsonb_build_object('code', code, 'template', template, 'args', args);

-- An argument may itself be a message, or an array of them.
create or replace function pay_base.render(message jsonb) returns text
language sql stable parallel safe set search_path = pg_catalog, pg_temp as $$
    select case jsonb_typeof(message)
        when 'object' then format(message ->> 'template', variadic array(
            select case when jsonb_typeof(a) in ('object', 'array') then pay_base.render(a) else a #>> '{}' end
            from jsonb_array_elements(message -> 'args') a))
        when 'array' then array_to_string(array(select pay_base.render(m) from jsonb_array_elements(message) m), '; ')
        else message #>> '{}'
    end
$$;

-- Does nothing for null, so that a check which returns its objection can be handed straight in.
create or replace function pay_base.refuse(message jsonb) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if jsonb_typeof(message) <> 'null' then
        raise using errcode = 'PY001', message = pay_base.render(message), detail = message::text;
    end if;
end
$$;

create or replace function pay_base.refuse(code text, template text, variadic args text[] default '{}') returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse(pay_base.message(code, template, variadic args));
end
$$;

grant select on pay_base.currency to payops_viewer, pay_app;
grant select, references on pay_base.currency to pay_owner;
grant execute on all functions in schema pay_base to payops_viewer, pay_owner, pay_app;
