-- What has been installed. These exist before any migration, so their shape never changes.
create table if not exists payops.migration (
    name text primary key,
    applied_at timestamptz not null default now()
);

create table if not exists payops.installation (
    version integer not null
);
insert into payops.installation select 0 where not exists (select from payops.installation);

create or replace view payops.installation_state as
select version, has_core, not has_core and has_source as has_other_source,
    to_regclass('payops.coordinator') is not null as is_cluster
from payops.installation,
     (select exists (select from payops.migration where name like '%\_core\_%') as has_core,
             exists (select from pg_class where relnamespace = to_regnamespace('payops_source')) as has_source) found;

grant select on payops.installation_state to payops_viewer;
