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
INSERT INTO "hpo_arrays" VALUES(1,'evidence','y',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AE17A14AE47E1E23FD7A3703D0AD7FB3FA4703D0AD7A3FCBF7B14AE47E17AEC3F14AE47E17A1400409A99999999991040713D0AD7A370DDBF5C8FC2F5285C01C0A4703D0AD7A3044048E17A14AE470D408FC2F5285C8F17C048E17A14AE470940CDCCCCCCCCCCE43F713D0AD7A3701C40CDCCCCCCCCCC00401F85EB51B81ED5BFAE47E17A14AE01C01F85EB51B81ED5BFAE47E17A14AEFB3F0AD7A3703D0A184052B81E85EB51F4BFE17A14AE47E1FA3FCDCCCCCCCCCC0CC07B14AE47E17A08401F85EB51B81ED53F3D0AD7A3703DDABFCDCCCCCCCCCCFC3FAE47E17A14AE0340B81E85EB51B8AE3FCDCCCCCCCCCC06C0E17A14AE47E100401F85EB51B81E0140CDCCCCCCCCCCDCBF14AE47E17A14DEBF0000000000000240A4703D0AD7A3F83FD7A3703D0AD7FFBF713D0AD7A370F53F9A9999999999F53F52B81E85EB51FC3F9A9999999999F9BFA4703D0AD7A3D0BF333333333333EB3FB81E85EB51B8EE3F295C8FC2F528ECBF9A9999999999C93FE17A14AE47E1FA3F8FC2F5285C8FFABFC3F5285C8FC213400AD7A3703D0A1040295C8FC2F528CC3F666666666666F6BF7B14AE47E17AC4BFF6285C8FC2F50440666666666666FA3F7B14AE47E17AECBFF6285C8FC2F50CC0D7A3703D0AD7F3BF5C8FC2F5285CE73F52B81E85EB5104C0CDCCCCCCCCCCECBF000000000000F43FC3F5285C8FC2FD3FAE47E17A14AE05C014AE47E17A14F6BF3D0AD7A3703DE2BF0000000000001340');
INSERT INTO "hpo_arrays" VALUES(1,'evidence','blocks',X'934E554D5059010076007B276465736372273A20273C6932272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A1E000B0001001100060025003D0009000D00270005003B00380021002E002B0010002C00240014001C0035001B000F002600340039000E0042000A003F00230003002A001500160030000C001F0031001D00130008002F00040032003E00000040003300070041003600290017003C003A0002001200220018001A0020001900370028002D00');
INSERT INTO "hpo_arrays" VALUES(1,'trials','0',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AF3B4ECCD8D85DB3F7414C4C6F548E93F00FBB2F427C8CE3F458F0DE3B077E13F53645115B0B6EB3F53645115B0B6EB3FA574DE48D29DE03FAD20D953D14ABE3F53645115B0B6EB3F7414C4C6F548E93F17F2D995221AC63F53645115B0B6EB3FEB0D47572E0FE03F53645115B0B6EB3F225CB3F76F73EA3FA6B9234611A1E03F24370D71CFA2D43F9B1452E744A0DF3F55018564300EE33F8611708198AEEB3FEAA1E9DE9E27DF3FDD9B832725D2E23FFD05052E2E46D23F8611708198AEEB3F513BA1493742E23F66C87EA10C2FCC3F4053BD49C2F1E13F225CB3F76F73EA3FBD5A7A2D5B9AE33FE076B6920E4DD33F8A271FFEC6BCE43F8A271FFEC6BCE43F3B5736809EEFE13F3180BAF89FC3E13FC29BB3616D58EE3F0A4F4A08226DE33FE076B6920E4DD33F95BB71D5A9BDE33F5B4ED183B705E63F95BB71D5A9BDE33FE076B6920E4DD33F93413BB2F37DE33FC4CA6532C43FE33F20A00FF58691EF3FD0191B54572EC53F6D97E189183FDB3F2ECDC1803A88E83FD0191B54572EC53F20A00FF58691EF3F2ECDC1803A88E83F6D97E189183FDB3FD0191B54572EC53FD83F15668DCFCE3F2ECDC1803A88E83FAC971A046FBEE83F723469987F3BE03F723469987F3BE03F607D8058154FDD3F723469987F3BE03F607D8058154FDD3FAC971A046FBEE83F90E5876CF004E63FC368BB445E48EA3F52879A354BEFDA3F52879A354BEFDA3F90E5876CF004E63F5918B2D07E5FF33F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','1',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AFE6B7AFE811CD03F904B99912A06E63F8E6B88F02538CA3FE68288527506EC3FE4E9E4B14AABE63FE68288527506EC3F904B99912A06E63FE053397DFF79BF3F904B99912A06E63FE68288527506EC3FD404F8023D23B43FE68288527506EC3F6FB3262967CEE23FE68288527506EC3F35D3237554E2E23F8CA5A56C1808E03FD8869E0062F2C13F96904BE450D1E73F43149846F7EFE63F001F3F1C0134F03FF26DC7478E6ADA3FC8FF6926264EE33F7055CDBE33F1C93F001F3F1C0134F03FAE71DD66938AE83F3A1AE6CCE257AE3FC8FF6926264EE33FFB321D9D9729E33FEE37AF88C5BEEA3FD03ACD936B1E8C3F7261EED9E168ED3F7261EED9E168ED3F750C0B905B83E13FE2C5977D7EB2DD3F0E983CA3B1CCF23FC855FE2F23CDE93FD03ACD936B1E8C3F750C0B905B83E13F7261EED9E168ED3FBEBB33234F8EEB3F6DD6208C2A0ACD3F3937CA36F04FE53FF01E38F0C8EEDD3FBB9A08C84F76E23FAEC31354D5C9D03F7733CAE0EEDDC23FE194443D7FB5E13F40E2A97374258CBF7CC2B686DBCEE83FD2AF2EC211A1E73FAEC31354D5C9D03F007C328B5444DC3FA1C1E83D1841D83F42ED38F7DCCAE73F457CC0574ECCEF3FAB7736FE38DACE3FAB7736FE38DACE3FE6A27E362572D13FAB7736FE38DACE3F5313FB6A1A9FCA3F49B5763B8838E73F09A85CC57D9DE23FE7D74349B102F43F33143248E9CEC43FE6A27E362572D13F18B0A8204EC2DE3F95BA331BA17FF63F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','2',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A814E1BE8B481F4BFBEE642D2948A124081E10D07CD5FF9BF073A6DA0D306F43F14CF8A4602BE0140F932A040149B1040C3F5285C8FC2F53F9034A5E2ECC3F7BFF932A040149B10409B5271F6E1330D40D5E5F607192AFDBF11EB2BD3E0540940EBDF0865F4B6FE3FF932A040149B104019933119933107405A3E56A11FD1F1BF5067B230E2C6FCBF1A09F8E6D5C4C33F396DA0D3063AF53F711CC7711CC7FD3F343333333333C33FB2E4174B7EB1F23F74DA40A70D7403C04D3C2B1A09F80A405A3E56A11FD1F1BF8B4602BE7935EDBF58F28B25BF58FC3F3B4C5D6E7F90FF3FBF9F1A2FDD24E2BFC7DE29A8593EF6BF7CCD85A42915F73FC18379A2FE8DE03F703D0AD7A370EF3F77BE9F1A2FDDE8BFCD42939A0F600940703D0AD7A370EF3F1DC7711CC771F4BFE7F607192A3BDCBF2DD8822DD882ED3FE7F607192A3BDCBFC7DE29A8593EF6BF295C8FC2F528F83F2DD8822DD882F13FC3D4E5F60719FE3F3D0AD7A3703DEEBFFD20436587A9CBBF6766666666660140C1166CC1166CEDBFB1E4174B7E711040B1E4174B7E7110406B039D36D069C3BF039D36D06903CD3F039D36D06903CD3F83C0CAA145B607402064A8EC3075F73FB3600BB6600BC63F073A6DA0D306F2BFF5499FF4499FFBBF8D047CF36AE2F1BF4502BE7935F1ECBF6924E09B5713DF3FC4B3A291806FEE3F2064A8EC3075F73FF5499FF4499FFBBFFB830C951DA6FCBFDEDDDDDDDDDDF0BF50FAA44FFA641040');
INSERT INTO "hpo_arrays" VALUES(1,'trials','3',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A000000A08962D43F000000606F2FE63F00000080EF38CC3F0000000069B1E53F000000C0039CE63F00000000D94BF23F000000A04517DE3F00000000C51BD53F000000606F2FE63F000000401004E43F000000C05182C33F000000401004E43F000000C0A915E53F000000C0BD60F13F000000609C69E93F000000A0FC49DB3F00000040C32ED03F00000040CE3CD33F0000002040BDED3F000000C05CFCF33F00000060B190DC3F000000A09C82E23F000000000934803F00000060B526F13F000000C03068E23F000000C08AC3CE3F000000006F0AE13F000000C0F3B1E83F000000405815DB3F000000403A28C53F00000080A379E83F00000040BC5EE53F00000040A3CFDF3F00000040A3CFDF3F000000207D73E73F000000C092C5D73F000000403A28C53F000000A00738DD3F0000000097ECF03F00000000F088E03F0000000034D4D43F000000E03DD5E83F00000080643DDF3F000000E0BEA6D63F00000040B072DD3F000000804010C53F000000805EE9E13F0000008019B8A03F000000A0E33AEB3F0000000070AFED3F00000040169CE43F0000004054FED63F000000C0B672E43F0000000070AFED3F000000E0471DEA3F00000040EAF2DC3F0000004048A0D73F000000002F52DE3F000000408398DA3F000000E07ED1DF3F00000020DF6AE83F000000801C9BE43F00000060521CF13F000000A077D1CD3F0000000064D3A23F00000080FC4CD73F000000C00482F73F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','4',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200ABA09609C314BE43F5570B45B3465E73F522B58190397B13FF45210504EABE83F40BF369859CCE63FF4AAB716776AF73F9AB45DC5D9D7E03F29B6A9AD6319CABF4006E2C991ECF03F045E12162E03F03FE226E3E3D3F1C4BFFB0DD20CA7F5F33F01650105387CE13F143E66A0025BF33F361DDB97DABBE83FFBCBBCBB8A91DC3F8EEBB52759E0D5BF04CCFF0C8E32E63F8C886645961CE93FDE124576EAB0F23FF0F6895D2285D93F0BF737185829E73F5FE474A18341C0BFDE124576EAB0F23F47F600D7F2FCE23F8C0C91557212CB3F84C4487B3231E43FD013DAFD3797EA3FFCBF993924B6E33F089FFB63EC249CBF9334424EEA6FEB3FDEF1EB7DF279E13F7EBFB9516622E33FD7EECCFC0CBCDB3F5E6E11ECBB0EF03F4110F59DED6CEA3F7D1A5F258EA5D0BF2B5B8DE34DB4E33FAB12DBC83AA3F03F9703CFD1545CDF3F7ED66F48F440B63F66C96BE69A48E43FB1B800C9091CE53FC84C95F03C1AE63FFE4076903AC7A8BF1C6017FF1E9AE43F8E7C00372CCBEB3FEA701E590664D3BFA13542E81F2DF03F8CB933F44154F03F2C6FC3235937D93F90DD15D37D6C85BF6D4790CFF4F8D13F64D212772797ED3FA97E0A4177ABEF3F48605AB39E49D43FCCC6B6559ACCD83FC0C441390372653FD6FC82C4DEEDDA3F0DB0947712DBCD3F2DBF2AF9299FE23FDB4776071728DE3F63CFE509BE66F23F38949C3F66AEAD3F2801395D8C47B8BF166A749C9ACCD03F21DC9D0568E3FA3F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','5',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A202836372C292C207D20202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A9E528677CBA5EB3FDD447E5737710040409265615895F0BFFF877B722127F93FD1C53EDACA9BFC3F176114D1BB6E0C404AC84980F5C4E13FA6BE687C47A3F9BFF21C878652D70640336D1302518503404653D73267900AC0C8B4B1566B3D0840FA919EBC0E79EC3F1A97CBF87D0F1440B8E304B6DEF1F83F9754B70E485AE6BFC8C111A76A24F6BFCE47D00A330ED83F56FF0AC6B027FD3F0F610291D1BB0740B8E8E106F279C1BF45F3B7306162E33FBE5D70643E5BFDBFC6122E3502240840DC88C0EBDC45E23FFCDA7D04E8E2D03FCF1E6FFF458CF23FD806F05FB8A80140D042C7A71720DE3FBE67C3BD1634FCBFBEB895287DFBF83FAEB2CB0F5D5DF53F149397E25729D73F0A495C57A752D8BF8E2663AE2C1BF93FABD597B847CFE33F24E72312F4F3FDBFFE3DA684CB75E73FF474C7ECF7FAFF3F5877FF74FEADE93F3D3A475B15EDEDBF396A4FF03AD8E03FF2D40804FB22C93F1D2FE3788A8EE33F6C77E82BC2C6D9BF4B0F20951BBFE3BF73EC684E1992DE3F38F753B815D702C0F6CFC244EF8D0840372603CCC0CD0940587A0AC15008C33F283486C09B21B7BFAC8E345F1ADDD1BF247F1890F076FA3F405E35CE9192F63F6065BE282447C8BF6E5088491F0606C051B6399BF8A6E2BFB831BD8048B3C1BF126E4999916EF1BF46A5F319E391D23F46E7B68EB1BEE13F0AA041FDC7B4FC3F305FC1087798FBBFC827A672E54AF9BFD1177B4FE330E1BFFA313683EEB31040');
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
INSERT INTO "study_system_attributes" VALUES(2,1,'hpo:settings','{"identity": {"table": {"rows": 80, "features": {"a": "3f111c69b562807d", "b": "30a7823c584bac7b", "colour": "268521aa8e4f334af881ed90", "stamp": "35b2c9411ae24af2", "noise": "d80e5731c917e73f"}, "target": "3026f1fb6a37a046"}, "task": "regression", "positive": null, "loss": {"name": "squared_error"}, "metric": "rmse", "monotone": {}, "seed": 0, "folds": {"kind": "5 shuffled folds, with 13 rows set aside", "rows": "2e5cdaff927d7412"}, "space": {"lightgbm": {"base": "auto", "num_iterations": 5, "min_data_in_leaf": {"type": "int", "low": 2, "high": 8}}, "random_forest": {"base": "auto", "n_estimators": 3}, "xgboost": {"base": "auto", "num_boost_round": 5}, "catboost": {"base": "auto", "iterations": 5}, "sklearn.linear_model.Ridge": {"alpha": {"type": "float", "low": 20.0, "high": 100.0}}}, "pruner.by": "folds", "select_features": true, "keep": null, "pareto": null, "direction": null, "code": null}, "objectives": [{"name": "rmse", "maximize": false}], "spaces": {"lightgbm": {"num_iterations": 5, "min_data_in_leaf": {"type": "int", "low": 2, "high": 8}, "learning_rate": {"type": "float", "low": 0.005, "high": 0.2, "log": true}, "num_leaves": {"type": "int", "low": 2, "high": 31, "log": true}, "feature_fraction": {"type": "float", "low": 0.3, "high": 1.0}, "feature_fraction_bynode": {"type": "float", "low": 0.3, "high": 1.0}, "bagging_fraction": {"type": "float", "low": 0.5, "high": 1.0}, "extra_trees": {"type": "categorical", "choices": [false, true]}, "lambda_l2": {"type": "float", "low": 0.0, "high": 12.0}, "min_data_per_group": {"type": "int", "low": 2, "high": 200, "log": true}, "cat_smooth": {"type": "float", "low": 1.0, "high": 200.0, "log": true}, "max_cat_to_onehot": {"type": "int", "low": 2, "high": 256, "log": true}}, "random_forest": {"n_estimators": 3, "max_features": {"type": "float", "low": 0.05, "high": 1.0}, "min_samples_leaf": {"type": "int", "low": 1, "high": 9, "log": true}, "bootstrap": {"type": "categorical", "choices": [true, false]}, "max_samples": {"type": "float", "low": 0.2, "high": 1.0, "when": {"bootstrap": true}}}, "xgboost": {"num_boost_round": 5, "learning_rate": {"type": "float", "low": 0.005, "high": 0.3, "log": true}, "max_depth": {"type": "int", "low": 2, "high": 8}, "min_child_weight": {"type": "float", "low": 0.01, "high": 50.0, "log": true}, "subsample": {"type": "float", "low": 0.5, "high": 1.0}, "colsample_bytree": {"type": "float", "low": 0.3, "high": 1.0}, "colsample_bynode": {"type": "float", "low": 0.3, "high": 1.0}, "reg_lambda": {"type": "float", "low": 0.01, "high": 30.0, "log": true}, "max_bin": {"type": "int", "low": 16, "high": 256, "log": true}, "max_cat_to_onehot": {"type": "int", "low": 2, "high": 256, "log": true}}, "catboost": {"iterations": 5, "learning_rate": {"type": "float", "low": 0.04, "high": 0.3, "log": true}, "depth": {"type": "int", "low": 3, "high": 7}, "border_count": {"type": "int", "low": 8, "high": 64, "log": true}, "l2_leaf_reg": {"type": "float", "low": 0.3, "high": 10.0, "log": true}, "random_strength": {"type": "float", "low": 0.1, "high": 10.0, "log": true}, "rsm": {"type": "float", "low": 0.2, "high": 1.0}, "subsample": {"type": "float", "low": 0.6, "high": 1.0}, "one_hot_max_size": {"type": "int", "low": 2, "high": 255, "log": true}, "max_ctr_complexity": 1}, "sklearn.linear_model.Ridge": {"alpha": {"type": "float", "low": 20.0, "high": 100.0}}}, "loss": {"name": "squared_error", "alpha": null, "power": null}, "folds": "5 shuffled folds, with 13 rows set aside", "select_features": true}');
INSERT INTO "study_system_attributes" VALUES(3,1,'hpo:schema','{"columns": [{"name": "a", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "b", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "colour", "kind": "category", "levels": ["blue", "green", "red"], "ignore_case": false, "parts": [], "date_order": null}, {"name": "stamp", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}, {"name": "noise", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null}], "target": {"name": "y", "task": "regression", "classes": []}, "weight": null, "exposure": null, "missing": [], "exposure_scale": 1.0, "delimiter": ",", "decimal": "."}');
INSERT INTO "study_system_attributes" VALUES(4,1,'hpo:budget','{"n_trials": 6, "timeout": null}');
INSERT INTO "study_system_attributes" VALUES(5,1,'hpo:strategy','{"sampler": {"name": "evolution", "scheme": "steady", "population": null, "generations": null, "crossover_rate": 0.5, "mutation_rate": null, "tournament_size": 2, "elitism": null}, "pruner": {"name": "none"}}');
INSERT INTO "study_system_attributes" VALUES(6,1,'hpo:population','8');
INSERT INTO "study_system_attributes" VALUES(8,1,'hpo:relevance','[11.53, 2.687, 0.533, 0.568, 1.076]');
INSERT INTO "study_system_attributes" VALUES(9,1,'hpo:result','{"basis": {"trials": 6, "ensemble": {"trials": 4, "seeds": 1}, "test": {"rows": 13, "features": {"a": "f0e32ed75a51f7b4", "b": "42749014c939d207", "colour": "40eebfa76304d5aef881ed90", "stamp": "68d5c17365ed945d", "noise": "1a7d4700d16a1a28"}, "target": "fca6bd0e28ad4df7"}}, "members": [{"trial": 5, "family": "sklearn.linear_model.Ridge", "share": 1.0, "params": {"random_state": 0, "alpha": 20.0}, "file": "", "columns": ["a", "b", "noise"]}], "threshold": null, "verdict": {"metric": "rmse", "method": "holdout", "new_rows": "new rows like these", "tuned": 0.9417718654291982, "tuned_interval": [0.6446216123473039, 1.2389221185110926], "untuned": 1.1361258468835838, "gain": 0.19435398145438554, "gain_interval": [-0.19085063818266046, 0.5795586010914315]}, "importances": [0.7942098024598901, 0.20132716005209758, 0.0, 0.0, 0.004463037488012337]}');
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
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,2.87424671750568094807e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,2.52312024351061214844e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,3,2.19177810054254917915e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,1,4,2.0733149922254243691e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,1,5,2.09901551630967331263e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,2,1,2.8689629568584482655e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,2,2,2.50015883747409928261e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,2,3,2.12218080092312666451e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,2,4,2.03933844952628229307e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,2,5,2.03691204001311287896e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,3,1,1.79801221836498359429e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,3,2,1.57178608176446221733e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,3,3,1.43686347520163426594e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,3,4,1.28288705546451953232e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(15,3,5,1.25944057408572218648e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(16,4,1,2.86728091143169949717e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(17,4,2,2.45236004085152448084e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(18,4,3,2.13694760500471936381e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(19,4,4,2.04390319698056588393e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(20,4,5,2.05293006904698938086e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(21,5,1,2.65773835431300708975e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(22,5,2,2.32038841730399614249e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(23,5,3,2.00415899062339830649e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(24,5,4,1.90563105857454839764e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(25,5,5,1.91680817290267535568e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(26,6,1,1.05539269129173107764e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(27,6,2,1.08547193345573655953e+00,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(28,6,3,0.95861528804855,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(29,6,4,9.46552240457175453336e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(30,6,5,0.912513568004476,'FINITE');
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
INSERT INTO "trial_params" VALUES(1,1,'model',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["lightgbm", "random_forest", "xgboost", "catboost", "sklearn.linear_model.Ridge"]}}');
INSERT INTO "trial_params" VALUES(2,1,'lightgbm.min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(3,1,'lightgbm.learning_rate',0.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(4,1,'lightgbm.num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(5,1,'lightgbm.feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(6,1,'lightgbm.feature_fraction_bynode',0.7,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(7,1,'lightgbm.bagging_fraction',0.85,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(8,1,'lightgbm.extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(9,1,'lightgbm.lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(10,1,'lightgbm.min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(11,1,'lightgbm.cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(12,1,'lightgbm.max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(13,2,'model',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["lightgbm", "random_forest", "xgboost", "catboost", "sklearn.linear_model.Ridge"]}}');
INSERT INTO "trial_params" VALUES(14,2,'lightgbm.min_data_in_leaf',8.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(15,2,'lightgbm.learning_rate',0.06,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(16,2,'lightgbm.num_leaves',31.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(17,2,'lightgbm.feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(18,2,'lightgbm.feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(19,2,'lightgbm.bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(20,2,'lightgbm.extra_trees',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(21,2,'lightgbm.lambda_l2',0.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(22,2,'lightgbm.min_data_per_group',100.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(23,2,'lightgbm.cat_smooth',10.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(24,2,'lightgbm.max_cat_to_onehot',4.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(25,3,'model',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["lightgbm", "random_forest", "xgboost", "catboost", "sklearn.linear_model.Ridge"]}}');
INSERT INTO "trial_params" VALUES(26,3,'random_forest.max_features',0.577,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.05, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(27,3,'random_forest.min_samples_leaf',2.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 9}}');
INSERT INTO "trial_params" VALUES(28,3,'random_forest.bootstrap',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [true, false]}}');
INSERT INTO "trial_params" VALUES(29,3,'random_forest.max_samples',0.8,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.2, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(30,4,'model',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["lightgbm", "random_forest", "xgboost", "catboost", "sklearn.linear_model.Ridge"]}}');
INSERT INTO "trial_params" VALUES(31,4,'xgboost.learning_rate',0.06,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(32,4,'xgboost.max_depth',5.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 2, "high": 8}}');
INSERT INTO "trial_params" VALUES(33,4,'xgboost.min_child_weight',0.5,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 50.0, "log": true}}');
INSERT INTO "trial_params" VALUES(34,4,'xgboost.subsample',0.8,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(35,4,'xgboost.colsample_bytree',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(36,4,'xgboost.colsample_bynode',0.5,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(37,4,'xgboost.reg_lambda',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.01, "high": 30.0, "log": true}}');
INSERT INTO "trial_params" VALUES(38,4,'xgboost.max_bin',64.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 16, "high": 256}}');
INSERT INTO "trial_params" VALUES(39,4,'xgboost.max_cat_to_onehot',16.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(40,5,'model',3.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["lightgbm", "random_forest", "xgboost", "catboost", "sklearn.linear_model.Ridge"]}}');
INSERT INTO "trial_params" VALUES(41,5,'catboost.learning_rate',0.08,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.04, "high": 0.3, "log": true}}');
INSERT INTO "trial_params" VALUES(42,5,'catboost.depth',6.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 3, "high": 7}}');
INSERT INTO "trial_params" VALUES(43,5,'catboost.border_count',32.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 8, "high": 64}}');
INSERT INTO "trial_params" VALUES(44,5,'catboost.l2_leaf_reg',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 10.0, "log": true}}');
INSERT INTO "trial_params" VALUES(45,5,'catboost.random_strength',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.1, "high": 10.0, "log": true}}');
INSERT INTO "trial_params" VALUES(46,5,'catboost.rsm',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.2, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(47,5,'catboost.subsample',0.8,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.6, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(48,5,'catboost.one_hot_max_size',64.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 255}}');
INSERT INTO "trial_params" VALUES(49,6,'model',4.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["lightgbm", "random_forest", "xgboost", "catboost", "sklearn.linear_model.Ridge"]}}');
INSERT INTO "trial_params" VALUES(50,6,'sklearn.linear_model.Ridge.alpha',20.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 20.0, "high": 100.0, "log": false}}');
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
INSERT INTO "trial_system_attributes" VALUES(2,1,'fixed_params','{"model": "lightgbm", "lightgbm.min_data_in_leaf": 3, "lightgbm.learning_rate": 0.03, "lightgbm.num_leaves": 6, "lightgbm.feature_fraction": 0.9, "lightgbm.feature_fraction_bynode": 0.7, "lightgbm.bagging_fraction": 0.85, "lightgbm.extra_trees": false, "lightgbm.lambda_l2": 1.0, "lightgbm.min_data_per_group": 20, "lightgbm.cat_smooth": 15.0, "lightgbm.max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(3,1,'hpo:mask','"11001"');
INSERT INTO "trial_system_attributes" VALUES(4,1,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(5,1,'hpo:owner','"314fa8318607:4625"');
INSERT INTO "trial_system_attributes" VALUES(6,2,'hpo:opening','1');
INSERT INTO "trial_system_attributes" VALUES(7,2,'fixed_params','{"model": "lightgbm", "lightgbm.min_data_in_leaf": 8, "lightgbm.learning_rate": 0.06, "lightgbm.num_leaves": 31, "lightgbm.feature_fraction": 0.9, "lightgbm.feature_fraction_bynode": 1.0, "lightgbm.bagging_fraction": 1.0, "lightgbm.extra_trees": true, "lightgbm.lambda_l2": 0.0, "lightgbm.min_data_per_group": 100, "lightgbm.cat_smooth": 10.0, "lightgbm.max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(8,2,'hpo:mask','"11001"');
INSERT INTO "trial_system_attributes" VALUES(9,2,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(10,2,'hpo:owner','"314fa8318607:4625"');
INSERT INTO "trial_system_attributes" VALUES(11,3,'hpo:opening','2');
INSERT INTO "trial_system_attributes" VALUES(12,3,'fixed_params','{"model": "random_forest", "random_forest.max_features": 0.577, "random_forest.min_samples_leaf": 2, "random_forest.bootstrap": true, "random_forest.max_samples": 0.8}');
INSERT INTO "trial_system_attributes" VALUES(13,3,'hpo:mask','"11001"');
INSERT INTO "trial_system_attributes" VALUES(14,3,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(15,3,'hpo:owner','"314fa8318607:4625"');
INSERT INTO "trial_system_attributes" VALUES(16,4,'hpo:opening','3');
INSERT INTO "trial_system_attributes" VALUES(17,4,'fixed_params','{"model": "xgboost", "xgboost.learning_rate": 0.06, "xgboost.max_depth": 5, "xgboost.min_child_weight": 0.5, "xgboost.subsample": 0.8, "xgboost.colsample_bytree": 0.9, "xgboost.colsample_bynode": 0.5, "xgboost.reg_lambda": 1.0, "xgboost.max_bin": 64, "xgboost.max_cat_to_onehot": 16}');
INSERT INTO "trial_system_attributes" VALUES(18,4,'hpo:mask','"11001"');
INSERT INTO "trial_system_attributes" VALUES(19,4,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(20,4,'hpo:owner','"314fa8318607:4625"');
INSERT INTO "trial_system_attributes" VALUES(21,5,'hpo:opening','4');
INSERT INTO "trial_system_attributes" VALUES(22,5,'fixed_params','{"model": "catboost", "catboost.learning_rate": 0.08, "catboost.depth": 6, "catboost.border_count": 32, "catboost.l2_leaf_reg": 1.0, "catboost.random_strength": 1.0, "catboost.rsm": 1.0, "catboost.subsample": 0.8, "catboost.one_hot_max_size": 64}');
INSERT INTO "trial_system_attributes" VALUES(23,5,'hpo:mask','"11001"');
INSERT INTO "trial_system_attributes" VALUES(24,5,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(25,5,'hpo:owner','"314fa8318607:4625"');
INSERT INTO "trial_system_attributes" VALUES(26,6,'hpo:opening','5');
INSERT INTO "trial_system_attributes" VALUES(27,6,'fixed_params','{"model": "sklearn.linear_model.Ridge", "sklearn.linear_model.Ridge.alpha": 20.0}');
INSERT INTO "trial_system_attributes" VALUES(28,6,'hpo:mask','"11001"');
INSERT INTO "trial_system_attributes" VALUES(29,6,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(30,6,'hpo:owner','"314fa8318607:4625"');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'candidate','{"family": "lightgbm", "params": {"objective": "regression", "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 3, "learning_rate": 0.03, "num_leaves": 6, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1}, "rounds": 5, "mask": "11001"}');
INSERT INTO "trial_user_attributes" VALUES(2,1,'fold_scores','[2.874246717505681, 2.171993769515544, 1.5290938146064221, 1.717925667274051, 2.2018176126466695]');
INSERT INTO "trial_user_attributes" VALUES(3,1,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(4,1,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(5,1,'fit_seconds','0.0025');
INSERT INTO "trial_user_attributes" VALUES(6,1,'curve','[[1, 3.0756], [2, 3.0178], [3, 2.9726], [4, 2.9221], [5, 2.8742]]');
INSERT INTO "trial_user_attributes" VALUES(7,1,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(8,1,'seconds','0.0126');
INSERT INTO "trial_user_attributes" VALUES(9,2,'candidate','{"family": "lightgbm", "params": {"objective": "regression", "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "min_data_in_leaf": 8, "learning_rate": 0.06, "num_leaves": 31, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}, "rounds": 5, "mask": "11001"}');
INSERT INTO "trial_user_attributes" VALUES(10,2,'fold_scores','[2.8689629568584483, 2.1313547180897503, 1.3662247278211814, 1.790811395335749, 2.027206401960436]');
INSERT INTO "trial_user_attributes" VALUES(11,2,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(12,2,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(13,2,'fit_seconds','0.0012');
INSERT INTO "trial_user_attributes" VALUES(14,2,'curve','[[1, 3.0717], [2, 3.0149], [3, 2.9989], [4, 2.9301], [5, 2.869]]');
INSERT INTO "trial_user_attributes" VALUES(15,2,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(16,2,'seconds','0.0063');
INSERT INTO "trial_user_attributes" VALUES(17,3,'candidate','{"family": "random_forest", "params": {"criterion": "squared_error", "random_state": 0, "max_features": 0.577, "min_samples_leaf": 2, "bootstrap": true, "max_samples": 0.8}, "rounds": 3, "mask": "11001"}');
INSERT INTO "trial_user_attributes" VALUES(18,3,'fold_scores','[1.7980122183649836, 1.3455599451639406, 1.1670182620759788, 0.8209577962531752, 1.165654648570533]');
INSERT INTO "trial_user_attributes" VALUES(19,3,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(20,3,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(21,3,'fit_seconds','0.0063');
INSERT INTO "trial_user_attributes" VALUES(22,3,'curve','[[1, 2.0314], [3, 1.798]]');
INSERT INTO "trial_user_attributes" VALUES(23,3,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(24,3,'seconds','0.9642');
INSERT INTO "trial_user_attributes" VALUES(25,4,'candidate','{"family": "xgboost", "params": {"objective": "reg:squarederror", "learning_rate": 0.06, "seed": 0, "seed_per_iteration": true, "max_depth": 5, "min_child_weight": 0.5, "subsample": 0.8, "colsample_bytree": 0.9, "colsample_bynode": 0.5, "reg_lambda": 1.0, "max_bin": 64, "max_cat_to_onehot": 16}, "rounds": 5, "mask": "11001"}');
INSERT INTO "trial_user_attributes" VALUES(26,4,'fold_scores','[2.8672809114316995, 2.03743917027135, 1.5061227333111085, 1.764769972908106, 2.0890375573126843]');
INSERT INTO "trial_user_attributes" VALUES(27,4,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(28,4,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(29,4,'fit_seconds','0.0114');
INSERT INTO "trial_user_attributes" VALUES(30,4,'curve','[[1, 3.0529], [2, 2.9917], [3, 2.9472], [4, 2.9498], [5, 2.8673]]');
INSERT INTO "trial_user_attributes" VALUES(31,4,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(32,4,'seconds','0.1166');
INSERT INTO "trial_user_attributes" VALUES(33,5,'candidate','{"family": "catboost", "params": {"loss_function": "RMSE", "random_seed": 0, "learning_rate": 0.08, "boosting_type": "Plain", "leaf_estimation_iterations": 1, "depth": 6, "border_count": 32, "l2_leaf_reg": 1.0, "random_strength": 1.0, "rsm": 1.0, "subsample": 0.8, "one_hot_max_size": 64, "max_ctr_complexity": 1}, "rounds": 5, "mask": "11001"}');
INSERT INTO "trial_user_attributes" VALUES(34,5,'fold_scores','[2.657738354313007, 1.9830384802949856, 1.3717001372622022, 1.610047262427999, 1.961516630215182]');
INSERT INTO "trial_user_attributes" VALUES(35,5,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(36,5,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(37,5,'fit_seconds','0.0317');
INSERT INTO "trial_user_attributes" VALUES(38,5,'curve','[[1, 3.01], [2, 2.9076], [3, 2.8256], [4, 2.7357], [5, 2.6577]]');
INSERT INTO "trial_user_attributes" VALUES(39,5,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(40,5,'seconds','0.2336');
INSERT INTO "trial_user_attributes" VALUES(41,6,'candidate','{"family": "sklearn.linear_model.Ridge", "params": {"random_state": 0, "alpha": 20.0}, "rounds": 1, "mask": "11001"}');
INSERT INTO "trial_user_attributes" VALUES(42,6,'fold_scores','[1.055392691291731, 1.115551175619742, 0.704901997234177, 0.9103630976830516, 0.7763588781936783]');
INSERT INTO "trial_user_attributes" VALUES(43,6,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(44,6,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(45,6,'fit_seconds','0.008');
INSERT INTO "trial_user_attributes" VALUES(46,6,'curve','[[1, 1.0554]]');
INSERT INTO "trial_user_attributes" VALUES(47,6,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(48,6,'seconds','0.0397');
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
INSERT INTO "trial_values" VALUES(1,1,0,2.09901551630967331263e+00,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,2.03691204001311287896e+00,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,1.25944057408572218648e+00,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,2.05293006904698938086e+00,'FINITE');
INSERT INTO "trial_values" VALUES(5,5,0,1.91680817290267535568e+00,'FINITE');
INSERT INTO "trial_values" VALUES(6,6,0,0.912513568004476,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-01 08:00:56.637926','2027-01-01 08:00:56.656553');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-01 08:00:56.664905','2027-01-01 08:00:56.673024');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-01 08:00:56.677389','2027-01-01 08:00:57.643211');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-01 08:00:57.648693','2027-01-01 08:00:57.767708');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-01 08:00:57.772914','2027-01-01 08:00:58.008546');
INSERT INTO "trials" VALUES(6,5,1,'COMPLETE','2027-01-01 08:00:58.012301','2027-01-01 08:00:58.053371');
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
