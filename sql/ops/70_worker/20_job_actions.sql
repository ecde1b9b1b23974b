-- What on-call does on the jobs screen: run, pause, resume and remove.

create or replace function payops.preview_job(step payops.step) returns jsonb
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
declare
    job constant payops.jobs := (select j from payops.jobs j where j.id = step.id);
    served constant boolean := exists (select from payops.workers w where w.state = 'alive' and step.id = any (w.jobs));
begin
    if job.id is null then
        perform pay_base.refuse('no_job', 'There is no job %s.', step.id);
    end if;
    return jsonb_build_object(
        'expected', (job.state = 'paused')::text,
        'refusal', case
            when job.state = 'paused' and step.action in ('run', 'pause') then
                pay_base.message('job_paused', 'The job %s is paused.', job.id)
            when job.state <> 'paused' and step.action = 'resume' then
                pay_base.message('job_not_paused', 'The job %s is not paused.', job.id)
            when served and step.action = 'remove' then pay_base.message('job_served',
                'A worker has the job %s. Take it out of the worker''s config first.', job.id)
        end,
        'changes', jsonb_build_array(jsonb_build_object('entity', 'jobs', 'id', job.id, 'from', job.state, 'to',
            case step.action when 'pause' then 'paused' when 'remove' then 'removed' else 'running' end)),
        'notes', to_jsonb(array_remove(array[case
            when step.action = 'pause' and job.state = 'running' then
                pay_base.message('job_running', 'The run that is under way will finish.')
            when step.action in ('run', 'resume') and not served then
                pay_base.message('no_worker', 'No worker has this job now. It will run when one starts.')
        end], null)));
end $$;

create or replace function payops.perform_job(step payops.step) returns payops.effect
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
    seen jsonb;
begin
    perform from payops.job j where j.id = step.id for no key update;
    seen := payops.preview_job(step);
    if step.expected is distinct from seen ->> 'expected' then
        return payops.effect('stale',
            pay_base.message('job_changed', 'Someone has just paused or resumed the job %s. Look again.', step.id));
    end if;
    perform pay_base.refuse(seen -> 'refusal');
    if step.action = 'remove' then
        delete from payops.job j where j.id = step.id;
        delete from payops.job_wake w where w.job = step.id;
    elsif step.action = 'pause' then
        update payops.job j set paused_by = session_user, paused_at = now() where j.id = step.id;
    else
        update payops.job j set paused_by = null, paused_at = null, next_at = now() where j.id = step.id;
        insert into payops.job_wake (job) values (step.id);
        perform pg_notify('payops_jobs', '');
    end if;
    return payops.effect('done', null, jsonb_build_object('state', seen #> '{changes,0,from}'),
        jsonb_build_object('state', seen #> '{changes,0,to}'));
end $$;

call payops.register_action('jobs', 'run', '{oncall}', 'payops.preview_job', 'payops.perform_job');
call payops.register_action('jobs', 'pause', '{oncall}', 'payops.preview_job', 'payops.perform_job');
call payops.register_action('jobs', 'resume', '{oncall}', 'payops.preview_job', 'payops.perform_job');
call payops.register_action('jobs', 'remove', '{oncall}', 'payops.preview_job', 'payops.perform_job');
