-- An owner's lists of other people. They hold the owner's own choices, and nobody else's.

-- Everyone whom an account has made a choice about.
CREATE FUNCTION parley_private.people_known_to(p_account bigint) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
  WITH RECURSIVE granted(id) AS (
    SELECT min(person_id) FROM grants WHERE account_id = p_account
    UNION ALL SELECT (SELECT min(person_id) FROM grants WHERE account_id = p_account AND person_id > granted.id)
              FROM granted WHERE id IS NOT NULL)
  SELECT id FROM granted WHERE id IS NOT NULL
  UNION SELECT other_id FROM contacts WHERE account_id = p_account
  UNION SELECT other_id FROM blocks WHERE account_id = p_account
  UNION SELECT (SELECT p.account_id FROM parties p WHERE p.id = source_id) FROM rules WHERE account_id = p_account
  UNION SELECT members_named_by(p_account)
$$;

-- Addresses are not secret, so whoever has one may learn whose it is.
CREATE FUNCTION parley_api.person_at(p_person text, OUT id bigint, OUT relation text, OUT deleted boolean)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  SELECT p.id INTO id FROM party_at(p_person) p WHERE p.id = p.account_id AND p.deleted_at IS NOT NULL;
  deleted := FOUND;
  IF NOT deleted THEN
    id := other_person(me, p_person);
  END IF;
  relation := relation(me, id);
END $$;

-- address_of for a whole list, with one check of the credential.
CREATE FUNCTION parley_api.addresses_at(p_parties bigint[]) RETURNS TABLE (id bigint, address text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
  PERFORM person();
  RETURN QUERY SELECT * FROM unnest(p_parties, addresses_of(p_parties));
END $$;

CREATE FUNCTION parley_api.known_people() RETURNS bigint[]
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
  me caller := person();
BEGIN
  RETURN ARRAY(SELECT people_known_to(me.account));
END $$;
