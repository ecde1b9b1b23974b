-- The core has an owner of its own, so that payops reaches it as it would a team's tables: through payops_source alone.
create schema if not exists pay authorization pay_owner;
grant usage on schema pay to pay_app;
grant usage, create on schema payops_source to pay_owner;
