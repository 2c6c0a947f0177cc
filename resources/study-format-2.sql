ALTER TABLE study ADD COLUMN image_set TEXT NOT NULL DEFAULT '';

ALTER TABLE case_images ADD COLUMN prior INTEGER NOT NULL DEFAULT 0;
ALTER TABLE case_images ADD COLUMN prior_days INTEGER;
UPDATE case_images SET prior = 1, caption = '' WHERE caption = 'Prior';

CREATE TABLE frames (
    case_id TEXT NOT NULL,
    slot INTEGER NOT NULL,
    frame INTEGER NOT NULL,
    position_mm REAL NOT NULL,
    image_id TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (case_id, slot, frame),
    FOREIGN KEY (case_id, slot) REFERENCES case_images
) STRICT, WITHOUT ROWID;

CREATE TABLE clinical_information (
    case_id TEXT NOT NULL REFERENCES cases,
    position INTEGER NOT NULL,
    label TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (case_id, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE instruction_pictures (name TEXT PRIMARY KEY, png BLOB NOT NULL) STRICT;

ALTER TABLE presentations ADD COLUMN round INTEGER NOT NULL DEFAULT 0;

CREATE TABLE earlier_answers (
    presentation_id TEXT NOT NULL REFERENCES presentations,
    pseudonym TEXT NOT NULL,
    response TEXT NOT NULL,
    PRIMARY KEY (presentation_id, pseudonym)
) STRICT, WITHOUT ROWID;

CREATE VIEW kept_cases AS
SELECT id AS case_id FROM cases WHERE id NOT IN (SELECT case_id FROM withdrawn_cases);

CREATE VIEW kept_presentations AS
SELECT * FROM presentations WHERE case_id NOT IN (SELECT case_id FROM withdrawn_cases);

CREATE VIEW used_images AS
SELECT image_id, sha256 FROM case_images UNION SELECT image_id, sha256 FROM frames;
