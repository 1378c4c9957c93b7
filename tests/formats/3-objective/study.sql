BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE hpo_arrays (
	study_id INTEGER NOT NULL, 
	shelf VARCHAR(32) NOT NULL, 
	name VARCHAR(32) NOT NULL, 
	npy BLOB NOT NULL, 
	PRIMARY KEY (study_id, shelf, name)
);
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'c');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MINIMIZE',1,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_system_attributes" VALUES(1,1,'hpo:format','3');
INSERT INTO "study_system_attributes" VALUES(2,1,'hpo:settings','{"identity": {"code": "e039122f14b9", "direction": "minimize", "seed": 0, "space": {}}, "objectives": [{"name": "score", "maximize": false}], "spaces": {"function": {}}, "loss": null, "folds": null, "select_features": false, "choices": {"ids": [], "keeps_copies_together": false, "group": null, "time": [], "folds": null, "scalings": {}, "huber_threshold": null, "keeps_totals": false, "allows_square_root": true, "companions": [], "all_trials_read_text": false, "is_same_on_any_threads": false, "findings": [], "alternatives": []}, "declared": {"objective": {"name": "own.py:objective", "code": "e039122f14b9"}, "direction": "minimize", "space": {}}, "lag": {"most": 10, "first": 3, "grows_every": 3, "blind": 10}}');
INSERT INTO "study_system_attributes" VALUES(3,1,'hpo:budget','{"n_trials": 5, "timeout": null}');
INSERT INTO "study_system_attributes" VALUES(4,1,'hpo:strategy','{"sampler": {"name": "tpe", "n_startup_trials": 10, "n_ei_candidates": 24, "multivariate": true, "group": false, "constant_liar": true}, "pruner": {"name": "median", "by": null, "n_warmup_steps": null, "interval_steps": 1, "n_startup_trials": 5, "n_min_trials": 1}}');
INSERT INTO "study_system_attributes" VALUES(5,1,'hpo:decision','{"threshold": null, "costs": null}');
INSERT INTO "study_system_attributes" VALUES(6,1,'hpo:findings','[]');
INSERT INTO "study_system_attributes" VALUES(7,1,'hpo:reported','5');
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_intermediate_values" VALUES(1,1,0,1.41474438972243943268e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,2,0,4.7322305052289053151e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,3,0,1.01811339246535692559e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,4,0,2.45990446706938659104e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,5,0,2.621158768143199147e+00,'FINITE');
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'x',3.55993486273283643583e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": -5.0, "high": 5.0, "log": false}}');
INSERT INTO "trial_params" VALUES(2,1,'shape',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["square", "power"]}}');
INSERT INTO "trial_params" VALUES(3,2,'x',4.7322305052289053151e+00,'{"name": "FloatDistribution", "attributes": {"step": null, "low": -5.0, "high": 5.0, "log": false}}');
INSERT INTO "trial_params" VALUES(4,2,'shape',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["square", "power"]}}');
INSERT INTO "trial_params" VALUES(5,2,'power',1.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 1, "high": 4}}');
INSERT INTO "trial_params" VALUES(6,3,'x',6.33140348399058083828e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": -5.0, "high": 5.0, "log": false}}');
INSERT INTO "trial_params" VALUES(7,3,'shape',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["square", "power"]}}');
INSERT INTO "trial_params" VALUES(8,3,'power',4.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 1, "high": 4}}');
INSERT INTO "trial_params" VALUES(9,4,'x',-2.08265064904794350297e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": -5.0, "high": 5.0, "log": false}}');
INSERT INTO "trial_params" VALUES(10,4,'shape',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["square", "power"]}}');
INSERT INTO "trial_params" VALUES(11,5,'x',-2.73247331881437460765e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": -5.0, "high": 5.0, "log": false}}');
INSERT INTO "trial_params" VALUES(12,5,'shape',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["square", "power"]}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'hpo:owner','"b0d5323b96e8:6583"');
INSERT INTO "trial_system_attributes" VALUES(2,1,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(3,2,'hpo:owner','"b0d5323b96e8:6583"');
INSERT INTO "trial_system_attributes" VALUES(4,2,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(5,3,'hpo:owner','"b0d5323b96e8:6583"');
INSERT INTO "trial_system_attributes" VALUES(6,3,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(7,4,'hpo:owner','"b0d5323b96e8:6583"');
INSERT INTO "trial_system_attributes" VALUES(8,4,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(9,5,'hpo:owner','"b0d5323b96e8:6583"');
INSERT INTO "trial_system_attributes" VALUES(10,5,'hpo:seen','0');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'side','"left"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'candidate','{"family": "function", "params": {"x": 0.35599348627328364, "shape": "square"}, "rounds": null, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(3,1,'seconds','0.0016');
INSERT INTO "trial_user_attributes" VALUES(4,2,'side','"right"');
INSERT INTO "trial_user_attributes" VALUES(5,2,'candidate','{"family": "function", "params": {"x": 4.732230505228905, "shape": "power", "power": 1}, "rounds": null, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(6,2,'seconds','0.0009');
INSERT INTO "trial_user_attributes" VALUES(7,3,'side','"left"');
INSERT INTO "trial_user_attributes" VALUES(8,3,'candidate','{"family": "function", "params": {"x": 0.6331403483990581, "shape": "power", "power": 4}, "rounds": null, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(9,3,'seconds','0.0007');
INSERT INTO "trial_user_attributes" VALUES(10,4,'side','"left"');
INSERT INTO "trial_user_attributes" VALUES(11,4,'candidate','{"family": "function", "params": {"x": -0.20826506490479435, "shape": "square"}, "rounds": null, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(12,4,'seconds','0.0006');
INSERT INTO "trial_user_attributes" VALUES(13,5,'side','"left"');
INSERT INTO "trial_user_attributes" VALUES(14,5,'candidate','{"family": "function", "params": {"x": -0.27324733188143746, "shape": "square"}, "rounds": null, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(15,5,'seconds','0.0006');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,4.14744389722439321666e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,3.7322305052289053151e+00,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,1.81133924653569776397e-02,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,1.45990446706938681309e+00,'FINITE');
INSERT INTO "trial_values" VALUES(5,5,0,1.62115876814319936904e+00,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-04 13:29:56.584883','2027-01-04 13:29:56.588137');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-04 13:29:56.591375','2027-01-04 13:29:56.592469');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-04 13:29:56.593433','2027-01-04 13:29:56.594260');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-04 13:29:56.595045','2027-01-04 13:29:56.595772');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-04 13:29:56.596572','2027-01-04 13:29:56.597311');
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
COMMIT;
