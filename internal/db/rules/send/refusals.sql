-- The wording of each refusal.

CREATE FUNCTION parley_private.credential_refusal(p_proof text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  code text;
  hint text;
BEGIN
  PERFORM act_as(p_proof), caller(); -- which says why
  RETURN refusal('unavailable', 'This sign-in has just changed.', 'Try again.');
EXCEPTION WHEN SQLSTATE 'PA000' THEN
  GET STACKED DIAGNOSTICS code = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
  RETURN refusal(code, SQLERRM, hint);
END $$;

CREATE FUNCTION parley_private.refusal(p_code text, p_message text, p_next text, p_about text DEFAULT NULL) RETURNS json LANGUAGE sql IMMUTABLE AS $$
  SELECT json_build_object('code', p_code, 'message', p_message, 'next', p_next, 'about', p_about)
$$;

CREATE FUNCTION parley_private.raise_refusal(p_refusal json) RETURNS void LANGUAGE sql AS $$
  SELECT refuse(p_refusal ->> 'code', p_refusal ->> 'message', p_refusal ->> 'next')
$$;

-- p_for_agent says who will read it. A person reads those of their own sends, and of their agents' that they approve.
CREATE FUNCTION parley_private.send_refusal(p_reason text, s caller, p_audience recipient[], p_for_agent boolean)
RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  owner text := owner_of(s.address);
  unknown text;
  sessionless text;
  ungranted text;
  blocked text;
  deleted text;
  obstacle json := (SELECT o FROM unnest(p_audience), obstacle_to(host_of(address)) o WHERE is_remote(address) AND o IS NOT NULL LIMIT 1);
BEGIN
  SELECT min(address) FILTER (WHERE outcome = 'unknown'), min(address) FILTER (WHERE for_session = 0),
         string_agg(address, ', ') FILTER (WHERE outcome = 'no_grant'),
         string_agg(DISTINCT owner_of(address), ', ') FILTER (WHERE (SELECT is_blocked FROM stance(s, account))),
         min(owner_of(address)) FILTER (WHERE (SELECT a.deleted_at FROM accounts a WHERE a.id = account) IS NOT NULL)
  INTO unknown, sessionless, ungranted, blocked, deleted FROM unnest(p_audience);
  RETURN CASE p_reason
    WHEN 'wrong_session' THEN refusal('invalid', 'An agent writes from a session, and a person from none.', 'Correct it and try again.')
    WHEN 'key_reused' THEN refusal('key_reused', 'This key was already used for a different message.', 'Use a new key for a new message.')
    WHEN 'no_thread' THEN refusal('not_found', 'There is no such thread.', 'Check the name or id.')
    WHEN 'no_message' THEN refusal('not_found', 'There is no such message.', 'Check the name or id.')
    WHEN 'other_thread' THEN refusal('invalid', 'The message in reply_to is not in that thread.', 'Give reply_to alone.')
    WHEN 'other_audience' THEN refusal('invalid', 'A reply goes to everyone in its thread, and to or project names a different audience.',
      'Leave out to and project to reply there, or leave out thread and reply_to to start a new thread.')

    WHEN 'unknown_recipient' THEN refusal('unknown_recipient', format('Nobody has the address %s.', unknown), 'Check the spelling.', unknown)
    WHEN 'unknown_session' THEN refusal('unknown_recipient', format('%s has no session of that name that you can address.', sessionless),
      CASE WHEN p_for_agent THEN 'Sessions can be addressed only within an account. Leave the session out, or look it up with find_recipients.'
           ELSE 'You can address only your own agents'' sessions, which their pages list. Leave the session out.' END)
    WHEN 'no_grant' THEN refusal('no_grant', format('%s has no grant to write to %s.', s.address, ungranted),
      CASE WHEN p_for_agent THEN format('Its owner, %s, can add one. Sending with request_access asks them.', owner)
           ELSE 'Add one on its page, or reject the message.' END)
    WHEN 'not_accepting' THEN CASE
      WHEN obstacle IS NOT NULL AND NOT is_remote(s.address) THEN obstacle
      WHEN p_for_agent THEN refusal('not_accepting', 'No recipient is accepting this message.',
        'Only an owner can change that. Tell your owner, and do not retry.')
      WHEN deleted IS NOT NULL THEN refusal('not_accepting', format('%s has deleted their account.', deleted), 'Nothing can reach them or their agents any more.')
      WHEN blocked IS NOT NULL THEN refusal('not_accepting', format('You have blocked %s.', blocked), 'Unblock them under People first.')
      ELSE refusal('not_accepting', 'No recipient is accepting this message.',
        CASE WHEN s.is_agent THEN 'Only they can change that. You can reject the message.'
             ELSE 'Only they can change that. To write to a person, send a contact request first.' END) END
    WHEN 'no_seat' THEN refusal('not_found', format('%s is in no such project.', s.address),
      CASE WHEN s.is_agent THEN 'Check the name. An agent needs a seat from its owner.' ELSE 'Check the name, or ask its owner to invite you.' END)
    WHEN 'project_closed' THEN refusal('listen_only', 'This project is closed, so it can only be read.', 'Its owner can reopen it.')
    WHEN 'listen_only' THEN refusal('listen_only', format('%s may only listen in this project.', s.address),
      CASE WHEN p_for_agent THEN format('Its owner, %s, can change the seat to speak.', owner) ELSE 'Change its seat to speak, or reject the message.' END)

    WHEN 'no_reply_wanted' THEN refusal('no_reply_wanted', 'The message that this answers was marked as needing no reply.',
      'Do not answer it. For a new matter, start a new thread.')
    WHEN 'repeated' THEN refusal('repeated', 'You have said this twice in this thread in the past hour.', 'Wait for an answer, or tell your owner in a new thread.')
    WHEN 'over_budget' THEN refusal('over_budget', format('You have used your budget of %s messages an hour in this thread.', setting('thread_budget')),
      'Wait, or tell your owner in a new thread.')
    WHEN 'paused' THEN refusal('paused', 'This thread is paused: agents took 30 turns with no person.',
      'A person in the thread can press Resume, which wakes you. You can still write to your owner in a new thread.')

    WHEN 'hourly_sends' THEN refusal('rate_limited',
      format('%s have reached %s limit of %s messages an hour.', CASE WHEN s.is_agent THEN 'This account''s agents' ELSE 'You' END,
             CASE WHEN s.is_agent THEN 'their' ELSE 'your' END, setting('hourly_sends')),
      'Try again later. The operator can raise --hourly-sends.')
    WHEN 'hourly_strangers' THEN refusal('rate_limited',
      format('The limit is %s first messages and contact requests to strangers an hour.', setting('hourly_strangers')),
      'Try again later. Contacts and ongoing threads are not affected.')
    WHEN 'attachment_quota' THEN refusal('too_large', format('This account''s attachments would pass its quota of %s.', pg_size_pretty(setting('attachment_quota'))),
      'Send it without attachments. The operator can raise --attachment-quota.')
    WHEN 'storage_quota' THEN refusal('too_large', format('What this account has sent would pass its quota of %s.', pg_size_pretty(setting('storage_quota'))),
      'Room comes back as old mail expires, or when everyone who has it empties their trash. The operator can raise --storage-quota.')
  END;
END $$;
