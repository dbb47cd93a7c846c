REVOKE ALL ON ALL FUNCTIONS IN SCHEMA parley_api, parley_private FROM PUBLIC;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA parley_api TO parley_reader;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA parley_private TO parley_jobs;
GRANT EXECUTE ON FUNCTION parley_api.retention, parley_api.project_at, parley_api.wake_reason TO parley_jobs;
