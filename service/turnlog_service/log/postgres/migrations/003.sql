-- A quota counts rows as well as events, snapshots are bounded, and a join code is good in one copy of the store.

-- Its invitations, members and external ids. A row and its index entries take about 250 bytes beside its text.
ALTER TABLE streams ADD COLUMN row_bytes bigint NOT NULL DEFAULT 0;
CREATE OR REPLACE VIEW live_streams AS SELECT * FROM streams;
CREATE FUNCTION bytes_of(participants) RETURNS integer LANGUAGE sql
    AS 'SELECT 250 + octet_length($1.name || $1.combatant_ids)';
CREATE FUNCTION bytes_of(external_ids) RETURNS integer LANGUAGE sql
    AS 'SELECT 250 + 2 * octet_length($1.program || $1.external_id)';
UPDATE streams SET row_bytes =
    (SELECT coalesce(sum(bytes_of(p)), 0) FROM participants p WHERE stream_id = streams.id)
    + (SELECT coalesce(sum(bytes_of(e)), 0) FROM external_ids e WHERE stream_id = streams.id);
CREATE FUNCTION count_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE turnlog.streams
    SET row_bytes = row_bytes + coalesce(turnlog.bytes_of(NEW), 0) - coalesce(turnlog.bytes_of(OLD), 0)
    WHERE id = coalesce(NEW.stream_id, OLD.stream_id);
    RETURN NULL;
END $$;
CREATE TRIGGER participants_are_counted AFTER INSERT OR DELETE OR UPDATE OF name, combatant_ids ON participants
    FOR EACH ROW EXECUTE FUNCTION count_row();
CREATE TRIGGER external_ids_are_counted AFTER INSERT OR DELETE ON external_ids
    FOR EACH ROW EXECUTE FUNCTION count_row();
-- An unusually long request id is counted too. It is stored twice.
CREATE FUNCTION count_request_id() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE turnlog.streams SET row_bytes = row_bytes + 2 * octet_length(NEW.request_key) WHERE id = NEW.stream_id;
    RETURN NULL;
END $$;
CREATE TRIGGER long_request_ids_are_counted AFTER INSERT ON revisions
    FOR EACH ROW WHEN (octet_length(NEW.request_key) > 80) EXECUTE FUNCTION count_request_id();

-- A log is charged to the end of its present step of 32 KiB, and 300 bytes for each revision's row.
UPDATE streams SET stored_bytes = (stored_bytes / 32768 + 1) * 32768
    + 300 * (SELECT coalesce(max(revision), 0) FROM revisions WHERE stream_id = streams.id)
WHERE account_id != 'owner';

-- Reading makes snapshots too, so no quota pays for them. Instead the oldest go once they outweigh their log.
CREATE FUNCTION bound_snapshots() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    room bigint := (SELECT stored_bytes FROM turnlog.streams WHERE id = NEW.stream_id AND account_id != 'owner');
BEGIN
    DELETE FROM turnlog.snapshots WHERE room IS NOT NULL AND stream_id = NEW.stream_id AND revision IN (
        SELECT revision FROM (
            SELECT revision, octet_length(state) AS size,
                sum(octet_length(state)) OVER (ORDER BY revision DESC) AS with_newer
            FROM turnlog.snapshots WHERE stream_id = NEW.stream_id
        ) AS sized WHERE with_newer > greatest(size, room)
    );
    RETURN NULL;
END $$;
CREATE TRIGGER snapshots_are_bounded AFTER INSERT ON snapshots FOR EACH ROW EXECUTE FUNCTION bound_snapshots();

-- One row. A restart keeps the name. A dump makes the tables anew, and a template the database.
CREATE VIEW this_copy AS SELECT concat_ws(' ',
    (SELECT system_identifier FROM pg_control_system()),
    (SELECT oid FROM pg_database WHERE datname = current_database()),
    'turnlog.streams'::regclass::oid
) AS name;

-- Of the code that each campaign was last opened with. The codes of 0.2.0 have no salt.
CREATE TABLE join_codes (
    stream_id text COLLATE "C" PRIMARY KEY REFERENCES streams ON DELETE CASCADE,
    salt text NOT NULL,
    made_in text NOT NULL
);
INSERT INTO join_codes SELECT id, '', (SELECT name FROM this_copy) FROM streams WHERE kind = 'campaign';
