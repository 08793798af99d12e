-- A stream is an encounter or a campaign, belongs to an account and has a summary row. A token need not belong to one.
ALTER TABLE encounters RENAME TO streams;
ALTER TABLE streams ADD COLUMN access_changes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE streams ADD COLUMN account_id TEXT NOT NULL DEFAULT 'owner';
ALTER TABLE streams ADD COLUMN kind TEXT NOT NULL DEFAULT 'encounter';
ALTER TABLE streams ADD COLUMN campaign_id TEXT NOT NULL DEFAULT '';
-- Roughly, and only where a quota needs it.
ALTER TABLE streams ADD COLUMN stored_bytes INTEGER NOT NULL DEFAULT 0;
DROP INDEX encounters_by_age;
CREATE INDEX streams_by_account ON streams (account_id, kind, created_ms, id);
CREATE INDEX streams_by_campaign ON streams (campaign_id, created_ms, id) WHERE campaign_id != '';
ALTER TABLE revisions RENAME COLUMN encounter_id TO stream_id;
DELETE FROM snapshots;
ALTER TABLE snapshots RENAME COLUMN encounter_id TO stream_id;

-- A long log is written and removed in many commits, so that no table waits. Its stage is 0, 1, then 2.
CREATE VIEW live_streams AS SELECT * FROM streams WHERE stage = 1;

CREATE TABLE summaries (
    stream_id TEXT PRIMARY KEY REFERENCES streams ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    summary BLOB NOT NULL
) STRICT, WITHOUT ROWID;

ALTER TABLE participants RENAME TO old_participants;
CREATE TABLE participants (
    token_hash BLOB NOT NULL UNIQUE,
    id TEXT NOT NULL,
    stream_id TEXT REFERENCES streams ON DELETE CASCADE,
    name TEXT NOT NULL,
    role INTEGER NOT NULL,
    combatant_ids TEXT NOT NULL,
    revoked INTEGER NOT NULL,
    request_digest BLOB NOT NULL,
    position INTEGER PRIMARY KEY
) STRICT;
INSERT INTO participants SELECT *, rowid FROM old_participants;
DROP TABLE old_participants;
CREATE INDEX participants_by_stream ON participants (stream_id);
CREATE UNIQUE INDEX participants_without_a_stream ON participants (id) WHERE stream_id IS NULL;

CREATE TABLE quotas (
    account_id TEXT PRIMARY KEY,
    logs INTEGER NOT NULL,
    megabytes INTEGER NOT NULL
) STRICT;

CREATE TABLE external_ids (
    stream_id TEXT NOT NULL REFERENCES streams ON DELETE CASCADE,
    -- Empty for an id of the stream itself.
    member_id TEXT NOT NULL,
    program TEXT NOT NULL,
    external_id TEXT NOT NULL,
    account_id TEXT NOT NULL,
    PRIMARY KEY (stream_id, member_id, program)
) STRICT;
CREATE INDEX external_ids_by_value ON external_ids (account_id, program, external_id);

-- Fights with a change that their campaign has yet to take in. A row outlives its fight.
CREATE TABLE unreported (
    stream_id TEXT PRIMARY KEY,
    campaign_id TEXT NOT NULL,
    revision INTEGER NOT NULL
) STRICT;
