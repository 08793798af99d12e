-- A quota counts rows as well as events, snapshots are bounded, and a join code is good in one copy of the store.

-- Its invitations, members and external ids. A row and its index entries take about 250 bytes beside its text.
ALTER TABLE streams ADD COLUMN row_bytes INTEGER NOT NULL DEFAULT 0;
UPDATE streams SET row_bytes = (
    SELECT coalesce(sum(250 + octet_length(name) + octet_length(combatant_ids)), 0)
    FROM participants WHERE stream_id = streams.id
) + (
    SELECT coalesce(sum(250 + 2 * octet_length(program || external_id)), 0)
    FROM external_ids WHERE stream_id = streams.id
);
CREATE TRIGGER participant_added AFTER INSERT ON participants BEGIN
    UPDATE streams SET row_bytes = row_bytes + 250 + octet_length(NEW.name || NEW.combatant_ids)
    WHERE id = NEW.stream_id;
END;
CREATE TRIGGER participant_changed AFTER UPDATE OF name, combatant_ids ON participants BEGIN
    UPDATE streams SET row_bytes = row_bytes
        + octet_length(NEW.name || NEW.combatant_ids) - octet_length(OLD.name || OLD.combatant_ids)
    WHERE id = NEW.stream_id;
END;
CREATE TRIGGER participant_removed AFTER DELETE ON participants BEGIN
    UPDATE streams SET row_bytes = row_bytes - 250 - octet_length(OLD.name || OLD.combatant_ids)
    WHERE id = OLD.stream_id;
END;
CREATE TRIGGER external_id_added AFTER INSERT ON external_ids BEGIN
    UPDATE streams SET row_bytes = row_bytes + 250 + 2 * octet_length(NEW.program || NEW.external_id)
    WHERE id = NEW.stream_id;
END;
CREATE TRIGGER external_id_removed AFTER DELETE ON external_ids BEGIN
    UPDATE streams SET row_bytes = row_bytes - 250 - 2 * octet_length(OLD.program || OLD.external_id)
    WHERE id = OLD.stream_id;
END;
-- An unusually long request id is counted too. It is stored twice.
CREATE TRIGGER long_request_id_added AFTER INSERT ON revisions WHEN octet_length(NEW.request_key) > 80 BEGIN
    UPDATE streams SET row_bytes = row_bytes + 2 * octet_length(NEW.request_key) WHERE id = NEW.stream_id;
END;

-- A log is charged to the end of its present step of 32 KiB, and 300 bytes for each revision's row.
UPDATE streams SET stored_bytes = (stored_bytes / 32768 + 1) * 32768
    + 300 * (SELECT coalesce(max(revision), 0) FROM revisions WHERE stream_id = streams.id)
WHERE account_id != 'owner';

-- Reading makes snapshots too, so no quota pays for them. Instead the oldest go once they outweigh their log.
CREATE TRIGGER snapshots_are_bounded AFTER INSERT ON snapshots
WHEN (SELECT account_id FROM streams WHERE id = NEW.stream_id) != 'owner' BEGIN
    DELETE FROM snapshots WHERE stream_id = NEW.stream_id AND revision IN (
        SELECT revision FROM (
            SELECT revision, size, sum(size) OVER (ORDER BY revision DESC) AS with_newer
            FROM (SELECT revision, length(state) AS size FROM snapshots WHERE stream_id = NEW.stream_id)
        ) WHERE with_newer > max(size, (SELECT stored_bytes FROM streams WHERE id = NEW.stream_id))
    );
END;

-- One row. The name changes when a server finds that it has a backup, or another file than the last one had.
CREATE TABLE this_copy (name TEXT NOT NULL, file_id TEXT NOT NULL) STRICT;
INSERT INTO this_copy VALUES ('', '');

-- Of the code that each campaign was last opened with. The codes of 0.2.0 have no salt.
CREATE TABLE join_codes (
    stream_id TEXT PRIMARY KEY REFERENCES streams ON DELETE CASCADE,
    salt TEXT NOT NULL,
    made_in TEXT NOT NULL
) STRICT;
INSERT INTO join_codes SELECT id, '', '' FROM streams WHERE kind = 'campaign';
