-- Whether a task can be expected to get on by itself: its worker is present, and no person has to
-- approve, accept or resume anything. A blocking A2A send waits for as long as this holds.
CREATE FUNCTION parley_api.is_task_attended(p_task uuid) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  k tasks;
BEGIN
  SELECT * INTO k FROM tasks WHERE id = (SELECT id FROM visible_tasks WHERE id = p_task);
  RETURN (k.is_open
    AND CASE WHEN k.session IS NULL THEN is_agent_present(k.worker_id) ELSE is_running(k.worker_id, k.session) END
    AND NOT (SELECT paused OR k.worker_id = ANY (stopped_agents) FROM threads WHERE id = k.thread_id)
    AND NOT EXISTS (
      SELECT FROM task_steps s WHERE s.task_id = k.id AND s.number IS NULL
      AND ((SELECT state FROM messages WHERE id = s.message_id) = 'held'
           OR EXISTS (SELECT FROM copies WHERE message_id = s.message_id AND (folder = 'requests') IS TRUE OFFSET 0)))) IS TRUE;
END $$;
