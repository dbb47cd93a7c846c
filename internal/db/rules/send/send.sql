-- Whether anyone outside the sender's account could read a message.
CREATE FUNCTION parley_private.leaves_account(me caller, t threads, p_audience verdict[]) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT EXISTS (SELECT FROM project_members WHERE project_id = t.project_id AND account_id <> me.account)
      OR EXISTS (SELECT FROM unnest(p_audience) v WHERE v.account <> me.account AND v.outcome <> 'refused')
$$;

-- A sending with nothing left to store.
CREATE FUNCTION parley_private.only_answer(p_answer json) RETURNS sending LANGUAGE sql IMMUTABLE AS $$
  SELECT ROW(p_answer, NULL, NULL, NULL, NULL, NULL, NULL)::sending
$$;

-- Decides on one message, given the verdicts on its approaches: permissions, then brakes.
-- The hourly limit is counted as it is stored.
-- Refusals are raised, so nothing is stored. A pause must outlive its refusal, so it is returned.
CREATE FUNCTION parley_private.decide_send(h heading, audience verdict[], d draft, c content, k key_set, p_file_ids uuid[], p_files bytea[])
RETURNS sending LANGUAGE plpgsql AS $$
DECLARE
  me caller := h.me;
  t threads := h.t;
  own participants := h.own;
  m messages;
  addressees verdict[]; -- of a post in a project
  v verdict;
  s sending;
  received new_copy[];
  needed bigint[];
  recipients text[] := '{}';
  strangers bigint[] := '{}';
  file_bytes bigint;
  opening boolean := t.last_seq = 0;
  held boolean;
  leaves_out boolean := false;
BEGIN
  IF h.first_result IS NOT NULL THEN
    RETURN only_answer(h.first_result);
  ELSIF t.project_id IS NULL THEN
    IF NOT opening OR d.session_hashes <> '{}' THEN
      audience := with_sessions(me, t, d, audience);
    END IF;
  ELSE
    PERFORM hold_roster(t.project_id);
    m.hold_reason := CASE WHEN require_voice(me, t.project_id) THEN 'review' END;
    audience := project_audience(me, t, d.mentions);
    addressees := project_addressees(me, t, d.mentions, audience);
  END IF;
  FOREACH v IN ARRAY audience LOOP
    recipients := recipients || v.address;
    leaves_out := leaves_out OR v.outcome IN ('no_grant', 'refused');
    IF v.outcome = 'no_grant' AND d.request_access THEN
      m.hold_reason := 'access';
    ELSIF v.review THEN
      m.hold_reason := coalesce(m.hold_reason, 'review');
    END IF;
    IF v.is_stranger AND (v.outcome IN ('delivered', 'pending') OR v.outcome = 'no_grant' AND d.request_access)
       AND v.account <> ALL (own.written_to || own.approached_by || '{}'::bigint[]) THEN
      strangers := strangers || v.account;
    END IF;
  END LOOP;
  IF leaves_out OR cardinality(audience) = 0 AND t.project_id IS NULL THEN
    PERFORM require_recipient(me, audience, opening, d.request_access);
  END IF;
  IF c.has_credential THEN
    m.hold_reason := CASE WHEN me.is_agent AND leaves_account(me, t, audience) THEN 'credential' ELSE m.hold_reason END;
  END IF;
  held := m.hold_reason IS NOT NULL;

  IF me.is_agent AND NOT opening THEN
    IF NOT is_stopped(t, me.party) THEN
      IF t.has_no_reply THEN
        PERFORM brake_no_reply(me, t, d);
      END IF;
      PERFORM brake_repeat(me, t, c.fingerprint);
      own.recent_sends := brake_budget(me, t, own.recent_sends);
      t := brake_loop(me, t, d.session);
    END IF;
    IF is_stopped(t, me.party) THEN
      RETURN only_answer(json_build_object('refusal', paused_refusal()));
    END IF;
  END IF;

  needed := vaults_needed(me.account, t, audience, held);
  IF (needed <@ k.vaults) IS NOT TRUE THEN
    RETURN only_answer(ask_for_keys(needed));
  END IF;

  IF strangers <> '{}' THEN
    PERFORM approach_strangers(me, strangers);
  END IF;
  IF p_file_ids <> '{}' THEN
    WITH stored AS (INSERT INTO attachments SELECT id, d.id, sealed FROM unnest(p_file_ids, p_files) f(id, sealed)
                    RETURNING octet_length(sealed) AS size)
    SELECT sum(size) INTO file_bytes FROM stored;
  END IF;

  IF leaves_out AND NOT (held OR opening) THEN
    t := without_proposed_parties(t);
  END IF;
  t := with_parties(t, me, audience, held);
  IF NOT held THEN
    t := with_turn(t, me, d.session);
  END IF;
  t.last_seq := t.last_seq + 1;
  t.has_no_reply := t.has_no_reply OR d.no_reply;
  IF NOT opening THEN
    PERFORM save_thread(t);
  END IF;

  m := with_outcomes(ROW(
    d.id, t.id, t.opening_id, t.last_seq, me.party, me.account, now(), NULL, c.fingerprint, t.project_id, d.reply_to,
    CASE WHEN t.has_task OR d.task_state IS NOT NULL THEN task_for(me, t, d) END,
    d.session, c.safety_score, d.no_reply, false, CASE WHEN held THEN 'held' ELSE 'sent' END, m.hold_reason, me.address, c.safety_flags,
    NULL, NULL, d.key_hash, d.request_hash, c.subject, c.files, NULL, c.body)::messages, coalesce(addressees, audience));
  IF held THEN
    INSERT INTO review_queue
    SELECT me.account, m.id, jsonb_object_agg(a.party, a.session) FROM unnest(audience) a WHERE a.session IS NOT NULL;
  ELSE
    received := deliver(m, audience, opening);
  END IF;
  IF file_bytes IS NOT NULL THEN -- only now, since every send locks its alerts before its meter
    PERFORM meter_attachments(me.account, file_bytes);
  END IF;
  s := ROW(
    json_build_object('id', m.id, 'thread', t.id, 'hold_reason', m.hold_reason, 'outcomes', m.outcomes, 'turns_left', turns_left(t),
                      'to', CASE WHEN addressees IS NULL THEN recipients ELSE addresses_of(m.addressed) END),
    t.id, CASE WHEN opening THEN t END, m, keys_for(m.id, needed, k), authorship_of(m, own, needed),
    received || ROW(m.id, t.id, me.party, me.account, 'sent', NULL, NULL, false, NULL, NULL)::new_copy)::sending;
  IF m.task_id IS NULL THEN
    RETURN s;
  END IF;
  PERFORM store_sendings(ARRAY[s]), add_to_task(me, t, d, m, audience); -- a task's step refers to the stored message
  RETURN only_answer(s.answer);
END $$;

CREATE FUNCTION parley_api.send(d draft, c content, k key_set, p_file_ids uuid[], p_files bytea[]) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  h heading := heading_of(caller(), d);
  s sending := decide_send(h, verdicts(h.approaches), d, c, k, p_file_ids, p_files);
BEGIN
  IF s.thread_id IS NOT NULL THEN
    PERFORM store_sendings(ARRAY[s]);
  END IF;
  RETURN s.answer;
END $$;

-- Is send for several senders, each under their own credential. If one fails, all do, and the server
-- sends each alone. Waiting for a lock would hold up the others, so that soon counts as failing.
--
-- Starting a query costs more than its look-ups, so one finds all the senders, one all the
-- verdicts, and one for each table stores the rows.
CREATE FUNCTION parley_api.send_together(p_parcels parcel[]) RETURNS json[]
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT SET lock_timeout = '20ms' AS $$
DECLARE
  senders caller[] := ARRAY(SELECT (SELECT me FROM holder((parcel).proof, true) me) FROM (SELECT unnest(p_parcels) parcel) p);
  p parcel;
  h heading;
  s sending;
  headings heading[];
  their_threads uuid[];
  asked approach[];
  decided verdict[];
  unstored sending[];
  answers json[] := '{}';
BEGIN
  WHILE cardinality(answers) < cardinality(p_parcels) LOOP
    headings := NULL;
    their_threads := NULL;
    asked := NULL;
    unstored := NULL;
    FOR n IN cardinality(answers) + 1 .. cardinality(p_parcels) LOOP
      p := p_parcels[n];
      p.proof := set_config('parley.proof', p.proof, true);
      h := heading_of(coalesce(senders[n], caller()), p.d);
      -- The rules and brakes must see all that came before in the thread, so it waits for the next round.
      EXIT WHEN (h.t).id = ANY (their_threads);
      headings := headings || h;
      their_threads := their_threads || (h.t).id;
      asked := asked || h.approaches;
    END LOOP;

    decided := verdicts(asked);
    FOREACH h IN ARRAY headings LOOP
      p := p_parcels[cardinality(answers) + 1];
      p.proof := set_config('parley.proof', p.proof, true);
      s := decide_send(h, decided[:cardinality(h.approaches)], p.d, p.c, p.k, NULL, NULL);
      decided := decided[cardinality(h.approaches) + 1:];
      answers := answers || s.answer;
      IF s.thread_id IS NOT NULL THEN
        unstored := unstored || s;
      END IF;
    END LOOP;
    IF unstored IS NOT NULL THEN
      PERFORM store_sendings(unstored);
    END IF;
  END LOOP;
  RETURN answers;
END $$;
