-- Runs before every upgrade, as the account in the database URL, which need not be a superuser.
--
--   parley_owner   owns the tables
--   parley_rules   owns the functions that decide and store
--   parley_reader  reads under row-level security, as whoever holds the credential
--   parley_serve   answers requests: a reader that may also call parley_api
--   parley_jobs    operator commands and background jobs
DO $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['parley_owner', 'parley_rules', 'parley_reader', 'parley_serve', 'parley_jobs'] LOOP
    IF to_regrole(name) IS NULL THEN
      EXECUTE format('CREATE ROLE %I %s', name, CASE name WHEN 'parley_serve' THEN 'LOGIN' ELSE 'NOLOGIN' END);
    END IF;
    -- The account is named, because some hosts' extensions crash on the keyword for it.
    IF NOT pg_has_role(name, 'USAGE') THEN
      EXECUTE format('GRANT %I TO %I', name, current_user);
    END IF;
  END LOOP;
  IF NOT pg_has_role('parley_serve', 'parley_reader', 'MEMBER') THEN
    GRANT parley_reader TO parley_serve;
  END IF;
  IF to_regnamespace('parley') IS NULL THEN
    CREATE SCHEMA parley AUTHORIZATION parley_owner;
  END IF;
END $$;
