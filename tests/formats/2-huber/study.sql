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
INSERT INTO "hpo_arrays" VALUES(1,'evidence','y',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A0000000000908BC000000000007093C00000000000B074C00000000000409A400000000000B8A0400000000000F89BC00000000000A0764000000000005C9F40000000000050AF400000000000C074400000000000E081C0000000000006B7C00000000000DC95C000000000006070C00000000000C88A400000000000DC994000000000000C9940000000000050ACC00000000000B074C00000000000F89A400000000000C88A400000000000DC994000000000006CA040000000000070824000000000007AA0400000000000D88640000000000028ACC00000000000088AC00000000000508BC00000000000006C4000000000002095400000000000A09B400000000000B4A84000000000002064C0000000000074A44000000000003884400000000000A08A40000000000040A6C000000000007093C000000000007DB7400000000000804F400000000000B08BC000000000002069400000000000389B400000000000807FC0000000000018914000000000002C9A400000000000108CC00000000000C88B400000000000F899C000000000009EAF400000000000109840000000000035B04000000000002AA5C00000000000A0654000000000008495C0000000000022A44000000000000C99C00000000000804F400000000000B08BC00000000000A08A400000000000208E4000000000007DB7400000000000D0A3C00000000000CC93C00000000000807DC0000000000092A140000000000048B3400000000000E6A7400000000000F0A0C0000000000088924000000000005079C000000000000C9FC0000000000093B240000000000092AC400000000000249C40000000000036A3400000000000C7BB4000000000006CA0400000000000208E4000000000006070C000000000000C99400000000000AAABC00000000000F074C0000000000050ACC0000000000040A6C000000000003EA1C00000000000F89A400000000000407CC0000000000074A54000000000008893400000000000149D400000000000D07CC000000000004498C00000000000E494400000000000AAABC00000000000908BC00000000000F074C0000000000070824000000000003EA1C0');
INSERT INTO "hpo_arrays" VALUES(1,'evidence','blocks',X'934E554D5059010076007B276465736372273A20273C6932272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A53004B00080032006200190022000200570015003C005B003D00490058001F0059003B0021004F00140005005E00250013005500410042004400540031005C000C0020002E003A0030001D0038005F002400480061001700160047002700400039001E0023002B004A000300010000003E006000260007001000340009002C0046002A000F001C001200350018002F0006001A003300630028000E004D004C0052005D005A000D0051000B000A001B000400560011005000370043002D003F0045004E0036002900');
INSERT INTO "hpo_arrays" VALUES(1,'untuned','predictions',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A1733030000878140473353333346814017330300008781405B71FEE6A1C681401733030000878140173303000087814017330300008781405B71FEE6A1C681405B71FEE6A1C681405B71FEE6A1C6814047335333334681404733533333468140173303000087814047335333334681405B71FEE6A1C6814017330300008781401733030000878140173303000087814017330300008781405B71FEE6A1C681400E5E05C1D1D27740E2920AEC922977400E5E05C1D1D27740E2920AEC922977400E5E05C1D1D27740E2920AEC922977408E66A66666C576400E5E05C1D1D277400E5E05C1D1D27740E2920AEC922977400E5E05C1D1D27740E2920AEC922977400E5E05C1D1D27740E2920AEC922977400E5E05C1D1D27740E2920AEC922977400E5E05C1D1D277408E66A66666C576408E66A66666C576400E5E05C1D1D277400000000000237D400000000000237D402800400000937C40B4B62DF115927D402800400000937C400000000000237D40B4B62DF115927D402800400000937C40B4B62DF115927D402800400000937C40B4B62DF115927D402800400000937C40B4B62DF115927D402800400000937C402800400000937C402800400000937C40B4B62DF115927D402800400000937C400000000000237D400000000000237D40A49DD8C44E786240A49DD8C44E786240140080FFFF6B63406093CDD145836140A49DD8C44E786240A49DD8C44E786240140080FFFF6B6340140080FFFF6B6340140080FFFF6B63406093CDD145836140A49DD8C44E7862406093CDD1458361406093CDD145836140140080FFFF6B6340140080FFFF6B6340140080FFFF6B6340140080FFFF6B6340A49DD8C44E786240A49DD8C44E786240A49DD8C44E78624025E449FB860C86409977E7CCCCAF85409977E7CCCCAF854025E449FB860C86409977E7CCCCAF85409977E7CCCCAF85409977E7CCCCAF854025E449FB860C864025E449FB860C864025E449FB860C86409977E7CCCCAF854025E449FB860C864025E449FB860C86409977E7CCCCAF854025E449FB860C86409977E7CCCCAF85409977E7CCCCAF854025E449FB860C86409977E7CCCCAF85409977E7CCCCAF8540');
INSERT INTO "hpo_arrays" VALUES(1,'trials','0',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A667243772D8D8140667243772D8D8140667243772D8D8140BD8253FFF88E81404FA920D7E18E8140667243772D8D8140667243772D8D8140BD8253FFF88E8140C9CB953D218F814036D07C3F758E8140667243772D8D81405D7A4B238A8D81405D7A4B238A8D81405D92C7C5748D81400FC8E1D5138F8140ED551DB81F8F8140C0ADB88ED58E8140667243772D8D8140667243772D8D8140B321848D278F814009959FF051577740B29DD4E72A57774009959FF05157774088CD768EB5557740209D81EE72577740FD58DEB1CA537740208E7E175F53774009959FF051577740A883CF2EE0557740DCEBB5A564537740DAE2014D2A57774023FBBC998F547740DAE2014D2A577740AE2A194675547740C3DA1F4F09577740295CD0229B56774009959FF051577740208E7E175F53774096D4C31084537740209D81EE7257774041E0D6C244227D4091738152B2227D408CE7BF4B12227D4011D99F86FE247D4088D4522D4A217D40BBBB09D723247D4023EADD9095237D40F797136F51217D409BD77BB709257D408B724C130C217D40A19BEBBD07257D40E2759358A3237D403BA8290DB9247D400EAD1EA4FF217D4033F6F2E59C217D408B724C130C217D40393A83EC3A247D400EAD1EA4FF217D4041E0D6C244227D4091738152B2227D40AC8068032E4F624059801826534A624081212BAE654F6240E25FF7C7F2476240CC30E564E04D6240CC30E564E04D624055B903EA4B4E624066CA40F4224F624081212BAE654F6240E25FF7C7F247624066CA40F4224F624078E1C032D74B6240E25FF7C7F247624081212BAE654F624066CA40F4224F624066CA40F4224F624081212BAE654F624081212BAE654F624066CA40F4224F624059801826534A6240AC5CEA04A4EB85400F773524AEEB8540C0CBB98BC4EA8540C74B5227E0EB8540C0CBB98BC4EA8540C0CBB98BC4EA8540C0CBB98BC4EA85409900B243C3EC8540AE2E395ABCEC8540AE2E395ABCEC85401666F08332EB8540AC5CEA04A4EB854083C075715BEB854023DCFA7CE8EA8540AE2E395ABCEC8540C0CBB98BC4EA8540C0CBB98BC4EA8540C74B5227E0EB8540764B80B5E9EA8540C0CBB98BC4EA8540');
INSERT INTO "hpo_arrays" VALUES(1,'trials','1',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AC81E4BF17D8D814033900006898C8140F377E32A0A8E81400F46F9F2E38F8140A372B0091E8F81408F2BCD8B278D8140C6876DF0CF8D814063F1175F1B8F8140C31446B89A8F81403A58C8B42B8E8140E9CAC26A338E81402DFE61724A8C81405F5F68A79A8D8140F60D2B26AD8D8140715CC3F7CF8E8140AFBDD86A9E8F814019FA9CF53D8E8140B64184FCBE8C8140F377E32A0A8E814013CB3D02768F814090482B224857774042BCD5EB7F5577401B72B812C0577740F7CC9EEBED547740AC642B5D8A57774073E20A8936547740373D627EE3527740F115ABE58D557740F0EA92BF7A567740F7CC9EEBED54774092F26773E65677407C472F2CC0557740D4949CCE5059774090BF98390C557740457F62C1415877409BE964349854774052B8118300577740906AF1C6FB517740906AF1C6FB517740BC4E75A0185977408DF8143A7E237D40CEB403D295227D409215ED7CE8227D40B709CCA457267D40A9A78880AE207D400790B1847B237D408E15BF9C11237D40229C7BDAD8207D40C0EC110DC4257D400537E965FF1F7D40B709CCA457267D404A3BAE0531257D404E8EF96A05267D40E7E4EBACF41F7D406CBE5CB457207D405141A3AB5D1F7D401F24D07E9B217D40E7E45113DB207D408DF8143A7E237D40CEB403D295227D4086EB39DF4F4F6240DCF9BAB88D4B62402764BA46E7526240442C8B08F844624071D6757A344A6240D97235FF1A4D6240AF47AF72E84D6240B829908584516240C329CB5E79526240442C8B08F8446240AF477A3FF5516240DF7A9B9DD0486240442C8B08F84462402764BA46E7526240E31FF8503E526240B82990858451624060BDA26D5651624078E653263C526240B0729465884C6240DCF9BAB88D4B62406FC379451FEB8540B6DBB4FED3EB854027A723FA0FEA85409FB616A0EAEB8540CDD55A8351EA854027A723FA0FEA85403FDAE1F144EA8540C937CC7E5FED854044B1C7983BEC8540B04ADCA85CED8540271969C7CAEB8540F577D81189EC8540DD51533753EB8540B00ED5D043EB85409BF6664FC5EC854027A723FA0FEA8540AD4816409DEA85409FB616A0EAEB854003E36C11E3EA85403FDAE1F144EA8540');
INSERT INTO "hpo_arrays" VALUES(1,'trials','2',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A35330100808B814034339B99998A814035330100808B81401DF859A9958F8140DFDD6566668F814035330100808B814035330100808B81401DF859A9958F81403233CBCCCC9181401DF859A9958F814034339B99998A814034339B99998A814035330100808B814034339B99998A81403233CBCCCC918140DFDD6566668F8140DFDD6566668F814035330100808B814035330100808B81403233CBCCCC91814064669699995C7740343313AE4758774064669699995C7740343313AE4758774064669699995C7740343313AE4758774068663633334E7740499F646666597740499F64666659774068663633334E774064669699995C7740656602000050774064669699995C7740343313AE4758774064669699995C7740343313AE4758774064669699995C774068663633334E774068663633334E774064669699995C77400200D0CCCC1B7D40ABAACACCCC277D400200D0CCCC1B7D406766D6A370247D400200D0CCCC1B7D40ABAACACCCC277D40FEFF2F33332A7D400200D0CCCC1B7D40FEFF2F33332A7D400200D0CCCC1B7D40FEFF2F33332A7D400200D0CCCC1B7D40FEFF2F33332A7D400200D0CCCC1B7D400200D0CCCC1B7D40FFFF9B99991D7D40FEFF2F33332A7D40FFFF9B99991D7D400200D0CCCC1B7D40ABAACACCCC277D403A8E03000044624000000000004C624001006066665A6240FFFF9F99993D624001006066665A624000000000004C624001006066665A624001006066665A624001006066665A6240FFFF9F99993D624000000000004C6240FFFF9799994F6240FFFF9F99993D624001006066665A624001006066665A624001006066665A624001006066665A624001006066665A624000000000004C624000000000004C6240CDCCCCCCCCEB85406666F6285CEA8540CECC343333E88540CBCCFEFF7FEE8540CECC343333E88540CECC343333E88540CECC343333E88540CCCC646666EF8540CCCC646666EF8540CCCC646666EF85406666F6285CEA8540CDCCCCCCCCEB8540CDCCCCCCCCEB8540CECC343333E88540CCCC646666EF8540CECC343333E88540CECC343333E88540CBCCFEFF7FEE85406666F6285CEA8540CECC343333E88540');
INSERT INTO "hpo_arrays" VALUES(1,'trials','3',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283130302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A35330100808B814034339B99998A814035330100808B81401DF859A9958F8140DFDD6566668F814035330100808B814035330100808B81401DF859A9958F81403233CBCCCC9181401DF859A9958F814034339B99998A814034339B99998A814035330100808B814034339B99998A81403233CBCCCC918140DFDD6566668F8140DFDD6566668F814035330100808B814035330100808B81403233CBCCCC91814064669699995C7740343313AE4758774064669699995C7740343313AE4758774064669699995C7740343313AE4758774068663633334E7740499F646666597740499F64666659774068663633334E774064669699995C7740656602000050774064669699995C7740343313AE4758774064669699995C7740343313AE4758774064669699995C774068663633334E774068663633334E774064669699995C77400200D0CCCC1B7D40ABAACACCCC277D400200D0CCCC1B7D406766D6A370247D400200D0CCCC1B7D40ABAACACCCC277D40FEFF2F33332A7D400200D0CCCC1B7D40FEFF2F33332A7D400200D0CCCC1B7D40FEFF2F33332A7D400200D0CCCC1B7D40FEFF2F33332A7D400200D0CCCC1B7D400200D0CCCC1B7D40FFFF9B99991D7D40FEFF2F33332A7D40FFFF9B99991D7D400200D0CCCC1B7D40ABAACACCCC277D403A8E03000044624000000000004C624001006066665A6240FFFF9F99993D624001006066665A624000000000004C624001006066665A624001006066665A624001006066665A6240FFFF9F99993D624000000000004C6240FFFF9799994F6240FFFF9F99993D624001006066665A624001006066665A624001006066665A624001006066665A624001006066665A624000000000004C624000000000004C6240CDCCCCCCCCEB85406666F6285CEA8540CECC343333E88540CBCCFEFF7FEE8540CECC343333E88540CECC343333E88540CECC343333E88540CCCC646666EF8540CCCC646666EF8540CCCC646666EF85406666F6285CEA8540CDCCCCCCCCEB8540CDCCCCCCCCEB8540CECC343333E88540CCCC646666EF8540CECC343333E88540CECC343333E88540CBCCFEFF7FEE85406666F6285CEA8540CECC343333E88540');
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
INSERT INTO "study_system_attributes" VALUES(1,1,'hpo:format','2');
INSERT INTO "study_system_attributes" VALUES(2,1,'hpo:settings','{"identity": {"table": {"rows": 100, "features": {"row_id": "df8192236b254cb7", "a": "d4b1af61ca7dc548", "b": "6c7ecec4ccf550a5", "colour": "12858226a06b6254f881ed90", "day (days)": "fea9a6bca19f8894", "day (month)": "1ae94fac919a33b8", "day (day)": "9c9b409915bf6525", "day (weekday)": "2095075f9a4a059a", "day (hour)": "15f3846fa63d7a2e", "opens": "1883d29ae028b50ce50e380b", "w": "7461e95ab15cae38"}, "target": "f00eed8a939cb6e4"}, "task": "regression", "positive": null, "loss": {"name": "huber"}, "metric": "huber", "monotone": {}, "seed": 0, "folds": {"kind": "5 shuffled folds", "rows": "57089b53740d5943"}, "space": {"lightgbm": {"base": "auto", "num_iterations": 5, "min_data_in_leaf": {"type": "int", "low": 2, "high": 8}}}, "pruner.by": "folds", "select_features": null, "keep": null, "pareto": null, "direction": null, "code": null}, "objectives": [{"name": "huber", "maximize": false}], "spaces": {"lightgbm": {"num_iterations": 5, "min_data_in_leaf": {"type": "int", "low": 2, "high": 8}, "learning_rate": {"type": "float", "low": 0.005, "high": 0.2, "log": true}, "num_leaves": {"type": "int", "low": 2, "high": 31, "log": true}, "feature_fraction": {"type": "float", "low": 0.3, "high": 1.0}, "feature_fraction_bynode": {"type": "float", "low": 0.3, "high": 1.0}, "bagging_fraction": {"type": "float", "low": 0.5, "high": 1.0}, "extra_trees": {"type": "categorical", "choices": [false, true]}, "lambda_l2": {"type": "float", "low": 0.0, "high": 12.0}, "min_data_per_group": {"type": "int", "low": 2, "high": 200, "log": true}, "cat_smooth": {"type": "float", "low": 1.0, "high": 200.0, "log": true}, "max_cat_to_onehot": {"type": "int", "low": 2, "high": 256, "log": true}}}, "loss": {"name": "huber", "alpha": null, "power": null}, "folds": "5 shuffled folds", "select_features": false}');
INSERT INTO "study_system_attributes" VALUES(3,1,'hpo:schema','{"columns": [{"name": "row_id", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "a", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "b", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "colour", "kind": "category", "levels": ["blue", "green", "red"], "ignore_case": false, "parts": [], "date_order": null}, {"name": "day", "kind": "date", "levels": [], "ignore_case": false, "parts": ["days", "month", "day", "weekday", "hour"], "date_order": null}, {"name": "opens", "kind": "category", "levels": ["08:00", "09:30", "13:15"], "ignore_case": false, "parts": [], "date_order": null}, {"name": "w", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}], "target": {"name": "y", "task": "regression", "classes": []}, "weight": null, "exposure": null, "missing": [], "exposure_scale": 1.0, "delimiter": ",", "decimal": "."}');
INSERT INTO "study_system_attributes" VALUES(4,1,'hpo:budget','{"n_trials": 4, "timeout": null}');
INSERT INTO "study_system_attributes" VALUES(5,1,'hpo:strategy','{"sampler": {"name": "auto"}, "pruner": {"name": "paired", "tolerance": 1.0}}');
INSERT INTO "study_system_attributes" VALUES(6,1,'hpo:result','{"basis": {"trials": 4, "ensemble": {"trials": 2, "seeds": 1}, "test": null}, "members": [{"trial": 2, "family": "lightgbm", "share": 1.0, "params": {"objective": "huber", "categorical_column": [3, 9], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4, "num_iterations": 5}, "file": "", "columns": null}], "threshold": null, "verdict": {"metric": "huber", "method": "bbc-cv", "new_rows": "new rows like these", "tuned": 1655.6008688377387, "tuned_interval": [1312.8466349812975, 1998.35510269418], "untuned": 1647.0524703796225, "gain": -8.548398458116253, "gain_interval": [-14.902692855463055, -2.194104060769452]}, "importances": [0.005279511848486144, 0.6255284819768351, 0.3642756354021412, 0.0, 0.004916370772537604, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]}');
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
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,1.50961650035178627151e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,1.46458375142791237524e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,3,1.42027192040106297102e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,4,1.62502244805112263745e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,1,5,1.64006037711799876888e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,2,1,1.5096144883483520971e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,2,2,1.46457640387736114464e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,2,3,1.420259852958172587e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,2,4,1.62499878563886136361e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,2,5,1.64003327336040047161e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,3,1,1.50943339904577578632e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,3,2,1.46440883077592934576e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,3,3,1.42009082885295015333e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,3,4,1.62485026226607988061e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,3,5,1.63990160481373322904e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,4,1,1.50943339904577578632e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,4,2,1.46440883077592934576e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,4,3,1.42009082885295015333e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,4,4,1.62485026226607988061e+03,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,4,5,1.63990160481373322904e+03,'FINITE');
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
INSERT INTO "trial_system_attributes" VALUES(3,1,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(4,1,'hpo:owner','"8207392468ad:4589"');
INSERT INTO "trial_system_attributes" VALUES(5,2,'hpo:opening','1');
INSERT INTO "trial_system_attributes" VALUES(6,2,'fixed_params','{"min_data_in_leaf": 3, "learning_rate": 0.06, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(7,2,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(8,2,'hpo:owner','"8207392468ad:4589"');
INSERT INTO "trial_system_attributes" VALUES(9,3,'hpo:opening','2');
INSERT INTO "trial_system_attributes" VALUES(10,3,'fixed_params','{"min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(11,3,'hpo:owner','"8207392468ad:4589"');
INSERT INTO "trial_system_attributes" VALUES(12,4,'hpo:opening','4');
INSERT INTO "trial_system_attributes" VALUES(13,4,'fixed_params','{"min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 13, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(14,4,'hpo:owner','"8207392468ad:4589"');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'candidate','{"family": "lightgbm", "params": {"objective": "huber", "categorical_column": [3, 9], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 3, "learning_rate": 0.03, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1}, "rounds": 5, "mask": null}');
INSERT INTO "trial_user_attributes" VALUES(2,1,'fold_scores','[1509.6165003517863, 1419.5510025040387, 1331.6482583473644, 2239.2740310013014, 1700.2120933855026]');
INSERT INTO "trial_user_attributes" VALUES(3,1,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(4,1,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(5,1,'fit_seconds','0.0013');
INSERT INTO "trial_user_attributes" VALUES(6,1,'curve','[[1, 1509.7], [2, 1509.7], [3, 1509.7], [4, 1509.6], [5, 1509.6]]');
INSERT INTO "trial_user_attributes" VALUES(7,1,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(8,1,'seconds','0.0084');
INSERT INTO "trial_user_attributes" VALUES(9,2,'candidate','{"family": "lightgbm", "params": {"objective": "huber", "categorical_column": [3, 9], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 3, "learning_rate": 0.06, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}, "rounds": 5, "mask": null}');
INSERT INTO "trial_user_attributes" VALUES(10,2,'fold_scores','[1509.614488348352, 1419.5383194063702, 1331.6267511197955, 2239.2155836809275, 1700.1712242465576]');
INSERT INTO "trial_user_attributes" VALUES(11,2,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(12,2,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(13,2,'fit_seconds','0.0011');
INSERT INTO "trial_user_attributes" VALUES(14,2,'curve','[[1, 1509.7], [2, 1509.7], [3, 1509.7], [4, 1509.6], [5, 1509.6]]');
INSERT INTO "trial_user_attributes" VALUES(15,2,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(16,2,'seconds','0.0067');
INSERT INTO "trial_user_attributes" VALUES(17,3,'candidate','{"family": "lightgbm", "params": {"objective": "huber", "categorical_column": [3, 9], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 31, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}, "rounds": 5, "mask": null}');
INSERT INTO "trial_user_attributes" VALUES(18,3,'fold_scores','[1509.4333990457758, 1419.384262506083, 1331.4548250069918, 2239.128562505469, 1700.1069750043455]');
INSERT INTO "trial_user_attributes" VALUES(19,3,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(20,3,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(21,3,'fit_seconds','0.0011');
INSERT INTO "trial_user_attributes" VALUES(22,3,'curve','[[1, 1509.7], [2, 1509.6], [3, 1509.5], [4, 1509.5], [5, 1509.4]]');
INSERT INTO "trial_user_attributes" VALUES(23,3,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(24,3,'seconds','0.0064');
INSERT INTO "trial_user_attributes" VALUES(25,4,'candidate','{"family": "lightgbm", "params": {"objective": "huber", "categorical_column": [3, 9], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.1, "num_leaves": 13, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}, "rounds": 5, "mask": null}');
INSERT INTO "trial_user_attributes" VALUES(26,4,'fold_scores','[1509.4333990457758, 1419.384262506083, 1331.4548250069918, 2239.128562505469, 1700.1069750043455]');
INSERT INTO "trial_user_attributes" VALUES(27,4,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(28,4,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(29,4,'fit_seconds','0.001');
INSERT INTO "trial_user_attributes" VALUES(30,4,'curve','[[1, 1509.7], [2, 1509.6], [3, 1509.5], [4, 1509.5], [5, 1509.4]]');
INSERT INTO "trial_user_attributes" VALUES(31,4,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(32,4,'seconds','0.0061');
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
INSERT INTO "trial_values" VALUES(1,1,0,1.64006037711799876888e+03,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,1.64003327336040047161e+03,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,1.63990160481373322904e+03,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,1.63990160481373322904e+03,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-01 08:00:44.237630','2027-01-01 08:00:44.249411');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-01 08:00:44.254895','2027-01-01 08:00:44.263239');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-01 08:00:44.266674','2027-01-01 08:00:44.274774');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-01 08:00:44.277856','2027-01-01 08:00:44.285665');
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
