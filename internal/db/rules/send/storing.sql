-- Starting a statement costs more than adding a row, so these add the rows of many messages at
-- once. No two of those messages may be in one thread.

-- p_sent has the positions for the senders' own copies, if there are any. Nobody has a row in
-- p_new_threads yet, which spares looking for one.
CREATE FUNCTION parley_private.store_delivery(
  p_keys message_keys[], p_authorships participants[], p_copies new_copy[], p_sent reserved DEFAULT NULL, p_new_threads uuid[] DEFAULT '{}')
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  c new_copy;
  woken bigint[] := '{}';
  recipients bigint[]; -- these two have an entry for each copy
  senders bigint[];
  received reserved;
  sides participants[] := p_authorships;
  wake text;
BEGIN
  FOREACH c IN ARRAY p_copies LOOP
    woken := woken || ARRAY[c.account_id, CASE WHEN c.wakes THEN c.party_id END];
    recipients := recipients || CASE WHEN c.author_id IS NOT NULL THEN c.party_id END;
    senders := senders || CASE WHEN c.folder = 'sent' THEN c.account_id END;
    IF c.author_id <> c.party_id THEN
      sides := sides || readership_of(c);
    END IF;
  END LOOP;
  received := reserve_in_inboxes(recipients);

  INSERT INTO message_keys SELECT * FROM unnest(p_keys);
  PERFORM drop_packs_over(p_keys);

  IF p_new_threads <> '{}' THEN
    INSERT INTO participants SELECT * FROM unnest(sides) WHERE thread_id = ANY (p_new_threads);
  END IF;
  IF p_new_threads = '{}' OR cardinality(p_new_threads) < cardinality(p_authorships) THEN
    INSERT INTO participants AS p SELECT * FROM unnest(sides) WHERE thread_id <> ALL (p_new_threads)
    ON CONFLICT (thread_id, party_id) DO UPDATE SET
      last_message_id = excluded.last_message_id, active_at = now(), trashed = false, shelf = 'inbox',
      has_posted = p.has_posted OR excluded.has_posted,
      last_session = CASE WHEN excluded.has_posted THEN excluded.last_session ELSE p.last_session END,
      recent_sends = CASE WHEN excluded.has_posted THEN excluded.recent_sends ELSE p.recent_sends END,
      written_to = CASE WHEN excluded.has_posted THEN excluded.written_to ELSE p.written_to END,
      heard_from = CASE WHEN excluded.heard_from <@ p.heard_from THEN p.heard_from ELSE p.heard_from || excluded.heard_from END,
      approached_by = CASE WHEN excluded.approached_by <@ (p.written_to || p.approached_by) THEN p.approached_by
                           ELSE p.approached_by || excluded.approached_by END;
  END IF;

  INSERT INTO copies (message_id, thread_id, party_id, account_id, late_seq, session, outgoing, unread, folder, position)
  SELECT message_id, thread_id, party_id, account_id, late_seq, session, folder = 'sent', folder = 'inbox', folder,
         CASE folder WHEN 'sent' THEN reserved_position(p_sent, account_id, times_in(senders[ordinality + 1:], account_id))
                     WHEN 'requests' THEN position_after(0)
                     -- One message has one copy for an inbox, and counting them would be slow for a large project.
                     ELSE reserved_position(received, party_id, CASE WHEN cardinality(p_authorships) > 1
                                                                     THEN times_in(recipients[ordinality + 1:], party_id) ELSE 0 END) END
  FROM unnest(p_copies) WITH ORDINALITY;

  wake := changed(VARIADIC woken);
END $$;

CREATE FUNCTION parley_private.store_sendings(p_sendings sending[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  s sending;
  m messages;
  new_threads threads[];
  new_thread_ids uuid[] := '{}';
  new_messages messages[];
  keys message_keys[];
  authorships participants[];
  new_copies new_copy[];
  accounts bigint[];
  by_agents bigint[] := '{}';
  replies messages[] := '{}';
  sent reserved;
BEGIN
  FOREACH s IN ARRAY p_sendings LOOP
    IF (s.new_thread).id IS NOT NULL THEN
      new_threads := new_threads || s.new_thread;
      new_thread_ids := new_thread_ids || s.thread_id;
    END IF;
    m := s.message;
    new_messages := new_messages || s.message;
    keys := keys || s.keys;
    authorships := authorships || s.authorship;
    new_copies := new_copies || s.copies;
    accounts := accounts || m.author_account;
    IF m.author_id <> m.author_account THEN
      by_agents := by_agents || m.author_account;
    END IF;
    IF m.reply_to IS NOT NULL THEN
      replies := replies || m;
    END IF;
  END LOOP;
  sent := meter_sends(accounts, by_agents);
  IF new_threads IS NOT NULL THEN
    INSERT INTO threads SELECT * FROM unnest(new_threads);
  END IF;
  INSERT INTO messages SELECT * FROM unnest(new_messages);
  PERFORM store_delivery(keys, authorships, new_copies, sent, new_thread_ids);
  FOREACH m IN ARRAY replies LOOP
    PERFORM mark_read(m.author_id, ARRAY[m.reply_to]);
  END LOOP;
END $$;
