-- A stream is an encounter or a campaign, belongs to an account and has a summary row. A token need not belong to one.
ALTER TABLE encounters RENAME TO streams;
ALTER TABLE streams ADD COLUMN account_id text COLLATE "C" NOT NULL DEFAULT 'owner';
ALTER TABLE streams ADD COLUMN kind text COLLATE "C" NOT NULL DEFAULT 'encounter';
ALTER TABLE streams ADD COLUMN campaign_id text COLLATE "C" NOT NULL DEFAULT '';
-- Roughly, and only where a quota needs it.
ALTER TABLE streams ADD COLUMN stored_bytes bigint NOT NULL DEFAULT 0;
DROP INDEX encounters_created_ms_id_idx;
CREATE INDEX streams_by_account ON streams (account_id, kind, created_ms, id);
CREATE INDEX streams_by_campaign ON streams (campaign_id, created_ms, id) WHERE campaign_id != '';
ALTER TABLE revisions RENAME COLUMN encounter_id TO stream_id;
TRUNCATE snapshots;
ALTER TABLE snapshots RENAME COLUMN encounter_id TO stream_id;
ALTER TABLE participants RENAME COLUMN encounter_id TO stream_id;
ALTER TABLE participants ALTER COLUMN stream_id DROP NOT NULL;
CREATE UNIQUE INDEX ON participants (id) WHERE stream_id IS NULL;

CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        IF NOT EXISTS (SELECT FROM turnlog.streams WHERE id = OLD.stream_id) THEN
            RETURN OLD;
        END IF;
    END IF;
    RAISE 'events are immutable';
END $$;

-- Here a stream is written and removed in one transaction, so each that can be seen is live.
CREATE VIEW live_streams AS SELECT * FROM streams;

CREATE TABLE summaries (
    stream_id text COLLATE "C" PRIMARY KEY REFERENCES streams ON DELETE CASCADE,
    revision integer NOT NULL,
    summary bytea NOT NULL
);

CREATE TABLE quotas (
    account_id text COLLATE "C" PRIMARY KEY,
    logs bigint NOT NULL,
    megabytes bigint NOT NULL
);

CREATE TABLE external_ids (
    stream_id text COLLATE "C" NOT NULL REFERENCES streams ON DELETE CASCADE,
    -- Empty for an id of the stream itself.
    member_id text COLLATE "C" NOT NULL,
    program text COLLATE "C" NOT NULL,
    external_id text COLLATE "C" NOT NULL,
    account_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (stream_id, member_id, program)
);
CREATE INDEX external_ids_by_value ON external_ids (account_id, program, external_id);

-- Fights with a change that their campaign has yet to take in. A row outlives its fight.
CREATE TABLE unreported (
    stream_id text COLLATE "C" PRIMARY KEY,
    campaign_id text COLLATE "C" NOT NULL,
    revision bigint NOT NULL
);
