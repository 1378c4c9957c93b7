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
INSERT INTO "hpo_arrays" VALUES(1,'evidence','y',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A00000000000000000000000000000000000000000000F03F000000000000F03F00000000000000000000000000000000000000000000F03F000000000000000000000000000000000000000000000000000000000000F03F0000000000000000000000000000F03F00000000000000000000000000000000000000000000F03F000000000000000000000000000000000000000000000000000000000000F03F00000000000000000000000000000000000000000000F03F00000000000000000000000000000000000000000000F03F00000000000000000000000000000000000000000000F03F00000000000000000000000000000000000000000000F03F000000000000F03F0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000F03F000000000000F03F000000000000F03F000000000000F03F00000000000000000000000000000000000000000000F03F0000000000000000000000000000F03F00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000F03F000000000000F03F000000000000F03F');
INSERT INTO "hpo_arrays" VALUES(1,'evidence','blocks',X'934E554D5059010076007B276465736372273A20273C6932272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A17000B00030015001C0006003500280005001D0021000F00100008002A002200330002002C00370000001600190026001B0012003600010011002E000D000700270031000E003800340039000A0023002400130030001A0032002D003B001F001400040018002B001E0025003A00200009002F000C002900');
INSERT INTO "hpo_arrays" VALUES(1,'untuned','predictions',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A1F65A5504AF3CE3F1F65A5504AF3CE3F781737CDC108EF3FADBAA6F73B79903F1F65A5504AF3CE3F45FF396E8BC5A33F781737CDC108EF3F45FF396E8BC5A33FE08AFE62AD2D823FE08AFE62AD2D823F0CC2C1EC925BDE3FE08AFE62AD2D823F8B4208B2C7F2D03F8B4208B2C7F2D03F263D93C05B09A33F409E59D28261E23FD79A6F37DAE0E63F41CD9F6FE0B0B03F263D93C05B09A33F409E59D28261E23F263D93C05B09A33F6F45F00B8348C53F6FD62B76E6B4ED3FD79A6F37DAE0E63FA9F81AD07089CA3F6DF120F49698DD3F331EDF07B4CF873F33C8D73E86CAC53F3D89B82CF968EE3F469427E0366AD23FB4A246DB3C71D23F0512996108DDD63F6DF120F49698DD3F152891C486F6BD3F6DF120F49698DD3F6DF120F49698DD3F0125739690C2A03F424B0ED519B0CB3F366E4114D7F3963F0125739690C2A03F0125739690C2A03F424B0ED519B0CB3F0125739690C2A03F832FA7DD17E4EC3F832FA7DD17E4EC3F832FA7DD17E4EC3F53B99C87AA6DE33F0125739690C2A03FB2BAA1A871EBE23FB2BAA1A871EBE23F19BA120FC9A98F3FE5E2296AFC19C33F0AA8CF158994D83FFD1805790871A53F19BA120FC9A98F3FE5E2296AFC19C33F19BA120FC9A98F3FB2BAA1A871EBE23F981D453F8422EE3F8923903D82FBEB3F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','0',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A10DAFA84D930D43F7C9DCC702DCAD53F96A162B00C15DA3F1EDBE06FCA89D53F7C9DCC702DCAD53F19D6D225F330D53F98665FE61374DA3F19D6D225F330D53F10DAFA84D930D43F10DAFA84D930D43F377A0D8697FCD53F10DAFA84D930D43F5E18938220EFD63F5E18938220EFD63F41144516A823D43F7A396084B874D73F1A50D08D80DDDA3F5E18938220EFD63F41144516A823D43FAA3597881376D73F41144516A823D43F41144516A823D43F1A50D08D80DDDA3F1A50D08D80DDDA3F1ED427FD08D8D63F447C46F17D08D83F722BC8C13D0FD43F722BC8C13D0FD43FBB319D36A611DA3F451DAA34A8FED63F1ED427FD08D8D63FB3364C8116A7D73F447C46F17D08D83F722BC8C13D0FD43F447C46F17D08D83F451DAA34A8FED63FB432B163A893D43FFDE754B2E889D53FB432B163A893D43F851A84D3A96AD43F851A84D3A96AD43F4AE11642FBE6D43F851A84D3A96AD43F9EEA6F2A43F0D73F4E891A634631DA3F4E891A634631DA3FDBD19CE25A14D73F851A84D3A96AD43F22DD299316F6D53F22DD299316F6D53F1538F57522D3D23F1538F57522D3D23FCF1C973F9029D93FC21D34544288D53F1538F57522D3D23F1538F57522D3D23F1538F57522D3D23FCF1C973F9029D93FCF1C973F9029D93FCF1C973F9029D93F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','1',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A925F5B8F8EE9D53F925F5B8F8EE9D53F3CF0AD1B2CE4DC3F6F970CEB1421D63FB3BCA18F9213D53F5971B8110E35D53F3925F81B52F7DB3F6F970CEB1421D63FA3CDDB2D21FFD23FF5520661AE8DD23F6F970CEB1421D63FF5520661AE8DD23FAD9DA9A7DE0DD43FAD9DA9A7DE0DD43F0CDDB42D1DB7D23F6BC9D55CAA11D63F7493CFACC1CBDC3FCA7B29A376FDD23F7082F13621DDD23F2E1A3040F65ADA3F0CDDB42D1DB7D23F0CDDB42D1DB7D23FB663B2B2EA78DD3F7493CFACC1CBDC3FEDC41C0CB7BED53F000169972AD0D73F7350FC7AC840D53FDBC86B6E2DB2D33F33B2B1483A0BDD3F4DA90E4E130AD63F08BBA51966DBD33F8C5E315B2132D93F8C5E315B2132D93FED552828FD84D53F13E4F25EF3C5D73F4DA90E4E130AD63FDD59EA1C2A62D33F616F26DC9502D43FDD59EA1C2A62D33F1D2A333FDF69D23FBD6E74513EBFD23FE83046EED578D33F1D2A333FDF69D23FD4082C64F94CDA3F427EE0385FDEDA3FBE02AAFA5A4DDC3F2B66A6C12224D93FBD6E74513EBFD23F1B3398B56100D63FA8BF69157B86D83F90F3CB43C021D13FA825C7427EFAD13F5ED72A6B9D14D83F404FB3B6BE50D73FDA37251513D5D13FC0A457254160D43F6D65F0C020E0D13F35ABA62F1E07DC3F35ABA62F1E07DC3F1568264C82E4DA3F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','2',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A47CCD2B13882D13F47CCD2B13882D13FEE9EA86E55ABE33FA33921447B60D03F47CCD2B13882D13FF87D73F505FDD13FEE9EA86E55ABE33FF87D73F505FDD13F7CEE6910B564CD3F7CEE6910B564CD3F7954410CD6AFD63F7CEE6910B564CD3F08782964ADE3D63F08782964ADE3D63F5D60B7FFDCF6CA3FF21FC2C3F825D43FB3B5D5BAF6D4E33FF21FC2C3F825D43F7BE2388F8C94D03F08782964ADE3D63F7471D50C566DCD3FAF68BBBDD1E4D03FB3B5D5BAF6D4E33FB3B5D5BAF6D4E33FE23FFD8A9E46D13F677068BBDA28D63F278AD158C7C5CE3F0AE7EF93BF13D03FD7C7C8CF90A5E33F677068BBDA28D63F5C0FF6106798D03F677068BBDA28D63F677068BBDA28D63F278AD158C7C5CE3F677068BBDA28D63F677068BBDA28D63FB67268BD617AD03F37713AF3D1F7D33F148784747A6ECE3F429FFB3305B9CA3F416906FCF907CD3F37713AF3D1F7D33F429FFB3305B9CA3F0B397B8F2398D93FC361625F8654E23FC361625F8654E23F0B397B8F2398D93F416906FCF907CD3FE3DBE353C9BFD43FE3DBE353C9BFD43F5AEBDD5C23A3C93FDF138D3524E0CA3FA734F0878105E33FF924AFE65B37DC3FDF138D3524E0CA3F91CC770D1830CE3FDF138D3524E0CA3FA734F0878105E33FA734F0878105E33FA734F0878105E33F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','3',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836302C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A47CCD2B13882D13F47CCD2B13882D13FEE9EA86E55ABE33FA33921447B60D03F47CCD2B13882D13FF87D73F505FDD13FEE9EA86E55ABE33FF87D73F505FDD13F7CEE6910B564CD3F7CEE6910B564CD3F7954410CD6AFD63F7CEE6910B564CD3F08782964ADE3D63F08782964ADE3D63F5D60B7FFDCF6CA3FF21FC2C3F825D43FB3B5D5BAF6D4E33FF21FC2C3F825D43F7BE2388F8C94D03F08782964ADE3D63F7471D50C566DCD3FAF68BBBDD1E4D03FB3B5D5BAF6D4E33FB3B5D5BAF6D4E33FE23FFD8A9E46D13F677068BBDA28D63F278AD158C7C5CE3F0AE7EF93BF13D03FD7C7C8CF90A5E33F677068BBDA28D63F5C0FF6106798D03F677068BBDA28D63F677068BBDA28D63F278AD158C7C5CE3F677068BBDA28D63F677068BBDA28D63FB67268BD617AD03F37713AF3D1F7D33F148784747A6ECE3F429FFB3305B9CA3F416906FCF907CD3F37713AF3D1F7D33F429FFB3305B9CA3F0B397B8F2398D93FC361625F8654E23FC361625F8654E23F0B397B8F2398D93F416906FCF907CD3FE3DBE353C9BFD43FE3DBE353C9BFD43F5AEBDD5C23A3C93FDF138D3524E0CA3FA734F0878105E33FF924AFE65B37DC3FDF138D3524E0CA3F91CC770D1830CE3FDF138D3524E0CA3FA734F0878105E33FA734F0878105E33FA734F0878105E33F');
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
INSERT INTO "study_system_attributes" VALUES(1,1,'hpo:format','1');
INSERT INTO "study_system_attributes" VALUES(2,1,'hpo:settings','{"identity": {"table": {"rows": 60, "features": {"a": "3d2834a1642c88a9", "b": "417c1d601f3576e6", "colour": "18b9ecd4f43286b5f881ed90"}, "target": "8803fd833a4c76c5"}, "task": "binary", "positive": "yes", "loss": {"name": "logloss"}, "metric": "logloss", "monotone": {}, "seed": 0, "folds": {"kind": "5 stratified folds", "rows": "544753ada10aea20"}, "space": {"lightgbm": {"base": "auto", "num_iterations": 5, "min_data_in_leaf": {"type": "int", "low": 2, "high": 8}}}, "pruner.by": "folds"}, "metric": "logloss", "loss": {"name": "logloss", "alpha": null, "power": null}, "folds": "5 stratified folds", "family": "lightgbm", "space": {"num_iterations": 5, "min_data_in_leaf": {"type": "int", "low": 2, "high": 8}, "learning_rate": {"type": "float", "low": 0.005, "high": 0.2, "log": true}, "num_leaves": {"type": "int", "low": 2, "high": 31, "log": true}, "feature_fraction": {"type": "float", "low": 0.3, "high": 1.0}, "feature_fraction_bynode": {"type": "float", "low": 0.3, "high": 1.0}, "bagging_fraction": {"type": "float", "low": 0.5, "high": 1.0}, "extra_trees": {"type": "categorical", "choices": [false, true]}, "lambda_l2": {"type": "float", "low": 0.0, "high": 12.0}, "min_data_per_group": {"type": "int", "low": 2, "high": 200, "log": true}, "cat_smooth": {"type": "float", "low": 1.0, "high": 200.0, "log": true}, "max_cat_to_onehot": {"type": "int", "low": 2, "high": 256, "log": true}}}');
INSERT INTO "study_system_attributes" VALUES(3,1,'hpo:schema','{"columns": [{"name": "a", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "b", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "colour", "kind": "category", "levels": ["blue", "green", "red"], "ignore_case": false, "parts": [], "date_order": null}], "target": {"name": "y", "task": "binary", "classes": ["no", "yes"]}, "weight": null, "exposure": null, "missing": [], "exposure_scale": 1.0, "delimiter": ",", "decimal": "."}');
INSERT INTO "study_system_attributes" VALUES(4,1,'hpo:budget','{"n_trials": 4, "timeout": null}');
INSERT INTO "study_system_attributes" VALUES(5,1,'hpo:result','{"basis": {"trials": 4, "ensemble": {"trials": 2, "seeds": 1}, "test": null}, "members": [{"trial": 2, "family": "lightgbm", "share": 1.0, "params": {"objective": "binary", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4, "num_iterations": 5}, "file": ""}], "threshold": 0.5, "verdict": {"metric": "logloss", "method": "bbc-cv", "new_rows": "new rows like these", "tuned": 0.5322619280573012, "tuned_interval": [0.41084642124238524, 0.6536774348722172], "untuned": 0.36945082789901573, "gain": -0.16281110015828548, "gain_interval": [-0.2903508891917511, -0.035271311124819876]}, "importances": [0.7768177794853703, 0.21710027770510185, 0.006081942809527834]}');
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
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,5.90958619119455130785e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,6.03359565391447416615e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,3,6.02928707702063415574e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,4,5.96122906025763454884e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,1,5,6.0718453816530648659e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,2,1,5.70713845457869406452e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,2,2,5.85278007511385589545e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,2,3,0.582397125415887,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,2,4,5.68851048842404560801e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,2,5,5.79123360983000878832e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,3,1,4.81247673458306601812e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,3,2,5.55176457152270153017e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,3,3,0.547860797357237,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,3,4,5.20214173024778236964e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,3,5,5.34291851980539300726e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,4,1,4.81247673458306601812e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,4,2,5.55176457152270153017e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,4,3,0.547860797357237,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,4,4,5.20214173024778236964e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,4,5,5.34291851980539300726e-01,'FINITE');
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
INSERT INTO "trial_params" VALUES(1,1,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(2,1,'learning_rate',0.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(3,1,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(4,1,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(5,1,'feature_fraction_bynode',0.7,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(6,1,'bagging_fraction',0.85,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(7,1,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(8,1,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(9,1,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(10,1,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(11,1,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(12,2,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(13,2,'learning_rate',0.06,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(14,2,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(15,2,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(16,2,'feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(17,2,'bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(18,2,'extra_trees',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(19,2,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(20,2,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(21,2,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(22,2,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(23,3,'min_data_in_leaf',8.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(24,3,'learning_rate',0.1,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(25,3,'num_leaves',31.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(26,3,'feature_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(27,3,'feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(28,3,'bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(29,3,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(30,3,'lambda_l2',0.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(31,3,'min_data_per_group',100.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(32,3,'cat_smooth',10.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(33,3,'max_cat_to_onehot',4.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(34,4,'min_data_in_leaf',8.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(35,4,'learning_rate',0.1,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(36,4,'num_leaves',13.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(37,4,'feature_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(38,4,'feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(39,4,'bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(40,4,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(41,4,'lambda_l2',0.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(42,4,'min_data_per_group',100.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(43,4,'cat_smooth',10.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(44,4,'max_cat_to_onehot',4.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(45,5,'min_data_in_leaf',8.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(46,5,'learning_rate',0.1,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(47,5,'num_leaves',31.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(48,5,'feature_fraction',0.55,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(49,5,'feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(50,5,'bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(51,5,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(52,5,'lambda_l2',0.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(53,5,'min_data_per_group',100.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(54,5,'cat_smooth',10.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(55,5,'max_cat_to_onehot',4.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'hpo:opening','0');
INSERT INTO "trial_system_attributes" VALUES(2,1,'fixed_params','{"min_data_in_leaf": 3, "learning_rate": 0.03, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(3,1,'hpo:owner','11016');
INSERT INTO "trial_system_attributes" VALUES(4,2,'hpo:opening','1');
INSERT INTO "trial_system_attributes" VALUES(5,2,'fixed_params','{"min_data_in_leaf": 3, "learning_rate": 0.06, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(6,2,'hpo:owner','11016');
INSERT INTO "trial_system_attributes" VALUES(7,3,'hpo:opening','2');
INSERT INTO "trial_system_attributes" VALUES(8,3,'fixed_params','{"min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(9,3,'hpo:owner','11016');
INSERT INTO "trial_system_attributes" VALUES(10,4,'hpo:opening','4');
INSERT INTO "trial_system_attributes" VALUES(11,4,'fixed_params','{"min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 13, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(12,4,'hpo:owner','11016');
INSERT INTO "trial_system_attributes" VALUES(13,5,'hpo:opening','6');
INSERT INTO "trial_system_attributes" VALUES(14,5,'fixed_params','{"min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 0.55, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(15,5,'hpo:owner','11013');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'candidate','{"family": "lightgbm", "params": {"objective": "binary", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 3, "learning_rate": 0.03, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1}, "rounds": 5}');
INSERT INTO "trial_user_attributes" VALUES(2,1,'fold_scores','[0.5909586191194551, 0.6157605116634396, 0.6020669923232955, 0.5757055009968636, 0.6514310667234785]');
INSERT INTO "trial_user_attributes" VALUES(3,1,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(4,1,'threshold','0.5');
INSERT INTO "trial_user_attributes" VALUES(5,1,'fit_seconds','0.0039');
INSERT INTO "trial_user_attributes" VALUES(6,1,'curve','[[1, 0.62468], [2, 0.6132], [3, 0.60143], [4, 0.59346], [5, 0.59096]]');
INSERT INTO "trial_user_attributes" VALUES(7,1,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(8,1,'seconds','0.0193');
INSERT INTO "trial_user_attributes" VALUES(9,2,'candidate','{"family": "lightgbm", "params": {"objective": "binary", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 3, "learning_rate": 0.06, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}, "rounds": 5}');
INSERT INTO "trial_user_attributes" VALUES(10,2,'fold_scores','[0.5707138454578694, 0.5998421695649018, 0.5766353612248897, 0.5282128191219574, 0.620212609545386]');
INSERT INTO "trial_user_attributes" VALUES(11,2,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(12,2,'threshold','0.5');
INSERT INTO "trial_user_attributes" VALUES(13,2,'fit_seconds','0.0021');
INSERT INTO "trial_user_attributes" VALUES(14,2,'curve','[[1, 0.61806], [2, 0.59572], [3, 0.58926], [4, 0.57309], [5, 0.57071]]');
INSERT INTO "trial_user_attributes" VALUES(15,2,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(16,2,'seconds','0.0156');
INSERT INTO "trial_user_attributes" VALUES(17,3,'candidate','{"family": "lightgbm", "params": {"objective": "binary", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}, "rounds": 5}');
INSERT INTO "trial_user_attributes" VALUES(18,3,'fold_scores','[0.4812476734583066, 0.6291052408462338, 0.5332294777671706, 0.4372743000274018, 0.5906025678035837]');
INSERT INTO "trial_user_attributes" VALUES(19,3,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(20,3,'threshold','0.5');
INSERT INTO "trial_user_attributes" VALUES(21,3,'fit_seconds','0.0031');
INSERT INTO "trial_user_attributes" VALUES(22,3,'curve','[[1, 0.59231], [2, 0.55766], [3, 0.52445], [4, 0.49657], [5, 0.48125]]');
INSERT INTO "trial_user_attributes" VALUES(23,3,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(24,3,'seconds','0.0152');
INSERT INTO "trial_user_attributes" VALUES(25,4,'candidate','{"family": "lightgbm", "params": {"objective": "binary", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 13, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}, "rounds": 5}');
INSERT INTO "trial_user_attributes" VALUES(26,4,'fold_scores','[0.4812476734583066, 0.6291052408462338, 0.5332294777671706, 0.4372743000274018, 0.5906025678035837]');
INSERT INTO "trial_user_attributes" VALUES(27,4,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(28,4,'threshold','0.5');
INSERT INTO "trial_user_attributes" VALUES(29,4,'fit_seconds','0.003');
INSERT INTO "trial_user_attributes" VALUES(30,4,'curve','[[1, 0.59231], [2, 0.55766], [3, 0.52445], [4, 0.49657], [5, 0.48125]]');
INSERT INTO "trial_user_attributes" VALUES(31,4,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(32,4,'seconds','0.0148');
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
INSERT INTO "trial_values" VALUES(1,1,0,6.0718453816530648659e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,5.79123360983000878832e-01,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,5.34291851980539300726e-01,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,5.34291851980539300726e-01,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2026-12-31 22:34:37.377552','2026-12-31 22:34:37.405355');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2026-12-31 22:34:37.434770','2026-12-31 22:34:37.452912');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2026-12-31 22:34:37.459766','2026-12-31 22:34:37.477007');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2026-12-31 22:34:37.483861','2026-12-31 22:34:37.502323');
INSERT INTO "trials" VALUES(5,4,1,'RUNNING','2026-12-31 22:34:39.183256',NULL);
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
