-- The nodes, for the preview, and the lines of this server's pg_hba.conf that would admit an owner on its word alone.
select string_agg(nodename || ':' || nodeport, ', ' order by nodeid) as workers,
    (
        select string_agg(line_number::text, ', ' order by line_number) from pg_hba_file_rules
        where auth_method = 'trust' and database <> '{replication}' and user_name && '{all,pay_owner,payops_owner}'
            and (options::text like '%clientcert%') is not true
    ) as trusting
from pg_dist_node
where noderole = 'primary' and isactive and shouldhaveshards
