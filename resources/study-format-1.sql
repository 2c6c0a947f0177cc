CREATE TABLE study (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('study', 'packet', 'answers', 'backup')),
    created_at TEXT NOT NULL,
    script TEXT NOT NULL,
    shared_images INTEGER NOT NULL
) STRICT;

CREATE TABLE readers (name TEXT PRIMARY KEY) STRICT;

CREATE TABLE cases (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE images (id TEXT PRIMARY KEY, pixels BLOB NOT NULL) STRICT;

CREATE TABLE case_images (
    case_id TEXT NOT NULL REFERENCES cases,
    slot INTEGER NOT NULL,
    modality TEXT,
    caption TEXT NOT NULL,
    image_id TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (case_id, slot)
) STRICT, WITHOUT ROWID;

CREATE TABLE aids (
    case_id TEXT NOT NULL REFERENCES cases,
    modality TEXT NOT NULL,
    slot INTEGER,
    note TEXT NOT NULL,
    finding TEXT,
    pixels BLOB
) STRICT;
CREATE INDEX aids_by_case ON aids (case_id, modality);

CREATE TABLE presentations (
    id TEXT PRIMARY KEY,
    reader TEXT NOT NULL REFERENCES readers,
    position INTEGER NOT NULL,
    case_id TEXT NOT NULL REFERENCES cases,
    modality TEXT NOT NULL,
    period INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    repeat INTEGER NOT NULL,
    warm_up INTEGER NOT NULL,
    feedback TEXT NOT NULL,
    UNIQUE (reader, position)
) STRICT;

CREATE TABLE withdrawn_cases (case_id TEXT PRIMARY KEY REFERENCES cases) STRICT;

CREATE TABLE withdrawn_readers (reader TEXT PRIMARY KEY REFERENCES readers) STRICT;

CREATE TABLE events (
    sitting TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    reader TEXT REFERENCES readers,
    kind TEXT NOT NULL,
    at TEXT NOT NULL,
    presentation_id TEXT REFERENCES presentations,
    detail TEXT NOT NULL,
    hash TEXT NOT NULL,
    UNIQUE (sitting, sequence)
) STRICT;
CREATE INDEX events_by_reader ON events (reader, kind);
CREATE INDEX events_by_presentation ON events (presentation_id);

CREATE TRIGGER events_are_never_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END;
CREATE TRIGGER events_are_never_removed BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'events are only ever appended'); END;

CREATE VIEW answers AS
SELECT
    events.reader,
    events.presentation_id,
    answer.key AS question,
    answer.value,
    json_extract(events.detail, '$.version') AS version,
    json_extract(events.detail, '$.seconds') AS seconds,
    events.at
FROM events, json_each(events.detail, '$.answers') AS answer
WHERE events.kind = 'answer';

CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE truth (
    case_id TEXT PRIMARY KEY REFERENCES cases,
    number INTEGER NOT NULL UNIQUE,
    truth INTEGER CHECK (truth IN (0, 1)),
    patient INTEGER NOT NULL,
    warm_up INTEGER NOT NULL,
    feedback TEXT NOT NULL,
    seen_in_training INTEGER NOT NULL,
    covariates TEXT NOT NULL,
    model_scores TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE lesions (
    case_id TEXT NOT NULL REFERENCES cases,
    lesion INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    x REAL NOT NULL,
    y REAL NOT NULL,
    radius REAL,
    mask BLOB
) STRICT;
