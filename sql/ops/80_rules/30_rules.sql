-- The rules screen: what an admin may ask of a rule, and which of it waits for an approver.

create or replace function payops.rule_actions("group" text) returns text[]
language sql immutable
return case "group" when 'risk' then array['flag', 'reject'] else array['flag', 'alert'] end;

create or replace function payops.check_rule(rule payops.rule) returns void
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    perform pay_base.refuse(case
        when (rule.code collate "C" ~ '^[a-z][a-z0-9_]{0,31}$') is not true then
            pay_base.message('bad_code', 'Give a code of up to 32 lower-case letters, digits and _.')
        when (rule."group" in ('format', 'audit', 'risk')) is not true then
            pay_base.message('bad_group', 'Choose a group: format, audit or risk.')
        when rule."group" = 'risk' and not payops.can_steer() then
            pay_base.message('needs_core', 'Only the bundled core has risk rules, a blacklist and routes.')
        when rule.kind <> 'payment' and (rule.kind <> 'refund' or rule."group" = 'risk') then
            pay_base.message('bad_kind', 'A rule is for a payment or a refund, and a risk rule only for a payment.')
        when rule.action <> all (payops.rule_actions(rule."group")) then
            pay_base.message('bad_action', 'A rule of the group %s can %s or %s.',
                variadic rule."group" || payops.rule_actions(rule."group"))
        when rule.about !~ '^[^[:cntrl:]]{1,200}$' then
            pay_base.message('bad_about', 'Say what the rule is about in one line of up to 200 characters.')
        when coalesce(btrim(rule.condition), '') = '' then
            pay_base.message('no_condition', 'Give a condition, such as $.amount > 100.')
    end);
    perform payops.check_condition(rule.condition, payops.rule_fields(rule."group", rule.kind));
end $$;

create or replace function payops.whole_number(field text, value text, most integer) returns integer
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
    if (case when value ~ '^[0-9]{1,9}$' then value::integer <= most end) is not true then
        perform pay_base.refuse('bad_number', 'Give the %s as a whole number from 0 to %s.', field, most::text);
    end if;
    return value::integer;
end $$;

-- The rule as an action would leave it, or null for one that goes.
create or replace function payops.rule_asked(step payops.step, earlier jsonb) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    rule payops.rule := jsonb_populate_record(null::payops.rule, earlier);
begin
    if step.action = 'remove' then
        return null;
    elsif step.action = 'add' then
        if earlier is not null then
            perform pay_base.refuse('rule_exists', 'There is a rule %s already. Edit it, or choose another code.',
                rule.code);
        end if;
        rule.code := step.args ->> 'code';
        rule."group" := step.args ->> 'group';
        rule.kind := coalesce(step.args ->> 'kind', 'payment');
    end if;
    if step.action in ('add', 'edit') then
        rule.priority := payops.whole_number('priority', coalesce(step.args ->> 'priority', rule.priority::text, '100'),
            9999);
        rule.action := coalesce(step.args ->> 'action', rule.action, 'flag');
        rule.condition := coalesce(step.args ->> 'condition', rule.condition);
        rule.about := coalesce(step.args ->> 'about', rule.about);
        perform payops.check_rule(rule);
    end if;
    rule.is_on := step.action = 'enable' or step.action = 'edit' and rule.is_on;
    return to_jsonb(rule) - '{changed_by,changed_at}'::text[];
end $$;

-- Nobody can tell whether one condition is stricter than another, so any change to a live one counts as loosening it.
-- A rule that rejects could stop every payment, so it does not start on one person's word either.
create or replace function payops.rule_needs_approver(earlier jsonb, wanted jsonb) returns boolean
language sql immutable
return case when (earlier -> 'is_on')::boolean
    then (wanted @> (earlier - '{priority,about,action}'::text[])
        and wanted ->> 'action' in (earlier ->> 'action', 'alert')) is not true
    else coalesce(wanted @> '{"is_on": true, "action": "reject"}', false) end;

create or replace function payops.store_rule(code text, wanted jsonb, actor text) returns void
language plpgsql set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
    earlier payops.rule;
    rule payops.rule := jsonb_populate_record(null::payops.rule, wanted);
begin
    delete from payops.rule r where r.code = code returning * into earlier;
    if wanted is not null then
        rule.version := nextval('payops.rule_version');
        rule.changed_by := actor;
        rule.changed_at := pay_base.now();
        insert into payops.rule values (rule.*);
    end if;
    if coalesce(rule."group", earlier."group") = 'risk' then
        perform payops.steer('rule', code, case when rule.is_on then wanted end);
    end if;
end $$;

-- What the rule makes of the newest records: a sum, and the first few that it matches or cannot judge.
create or replace function payops.trial_of(rule payops.rule)
returns table (at timestamptz, source text, says jsonb, screen text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    with tried as materialized (select * from payops.try_rule(rule))
    select null::timestamptz, null::text, pay_base.message('trial',
        'Of the newest %s records it matches %s, and cannot judge %s.',
        count(*)::text, (count(*) filter (where t.holds))::text, (count(*) filter (where t.holds is null))::text),
        null::text
    from tried t
    union all (
        select t.created_at, t.ref, case when t.holds then to_jsonb(payops.facts_used(rule.condition, t.facts))
            else pay_base.message('unjudged', 'cannot be judged: %s', payops.facts_used(rule.condition, t.facts)) end,
            payops.screen_of(rule.kind)
        from tried t where t.holds is not false order by t.created_at desc, t.ref desc limit 5)
$$;

create or replace function payops.rule_trial(code text)
returns table (at timestamptz, source text, says jsonb, screen text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
    select t.* from payops.rule r, payops.trial_of(r) t where r.code = rule_trial.code
$$;

create or replace view payops.rules as
select r.code as id, case when r.is_on then 'on' else 'off' end as state, r."group", r.kind, r.priority, r.action,
    r.condition, r.about, f.count as unjudged, f.last_at as unjudged_at, f.last_ref as unjudged_ref, r.changed_by,
    r.changed_at
from payops.rule r left join payops.rule_fault f on (f.rule, f.version) = (r.code, r.version);

create or replace view payops.findings as
select f.id, f.created_at, f.rule, f."group", f.action, f.state, f.kind, f.ref, f.order_id, f.amount, f.currency,
    f.channel, payops.facts_used(f.condition, f.facts) as seen, f.condition, f.facts, f.reviewed_by, f.reviewed_at,
    f.review, case f.kind when 'payment' then 'orders' else 'refunds' end as screen
from payops.rule_finding f;

create or replace function payops.finding_named(id text) returns payops.rule_finding
language sql stable
return payops.existing(
    (select f from payops.rule_finding f where f.id = payops.number_in(finding_named.id)), id, 'findings');

create or replace function payops.preview_finding(step payops.step) returns jsonb
language sql stable
return (
    select jsonb_build_object('expected', f.state,
        'refusal', case when f.state <> 'open' then
            pay_base.message('reviewed', '%s has reviewed this finding already.', f.reviewed_by) end,
        'changes', jsonb_build_array(
            jsonb_build_object('entity', 'findings', 'id', f.id::text, 'from', f.state, 'to', 'reviewed')))
    from payops.finding_named(step.id) f);

create or replace function payops.perform_finding(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    finding payops.rule_finding := payops.finding_named(step.id);
begin
    update payops.rule_finding f
    set state = 'reviewed', reviewed_by = session_user, reviewed_at = pay_base.now(), review = step.reason
    where f.id = finding.id and f.state = 'open';
    if not found then
        return payops.effect('already');
    end if;
    return payops.effect('done', null, '{"state": "open"}', '{"state": "reviewed"}');
end $$;

-- Lines for payops.story.
create or replace function payops.story_of_rules(kind text, id text)
returns table (at timestamptz, place integer, subject text, event jsonb, screen text, ref text)
language sql stable set search_path = pg_catalog, pg_temp as $$
    select (d ->> 'created_at')::timestamptz, 11, 'risk',
        pay_base.message('story_risk', 'flagged by %s', d ->> 'matched'), 'risk', story_of_rules.id
    from payops.steered('risk_decisions', story_of_rules.id) d
    where story_of_rules.kind = 'payment' and d ->> 'decision' = 'flag'
    union all
    select l.at, 65, 'finding', l.event, 'findings', f.id::text
    from payops.rule_finding f, lateral (values
        (f.created_at, to_jsonb(concat_ws(': ', f.rule, payops.facts_used(f.condition, f.facts)))),
        (f.reviewed_at, pay_base.message('story_review', '%s reviewed by %s: %s', f.rule, f.reviewed_by, f.review))
    ) l (at, event)
    where f.ref = story_of_rules.id and f.kind = story_of_rules.kind and l.at is not null
$$;

call payops.register_action('findings', 'review', '{operator,oncall,approver}', 'payops.preview_finding',
    'payops.perform_finding');

grant select on payops.rules, payops.findings to payops_viewer;
grant execute on function payops.rule_trial(text) to payops_viewer;
