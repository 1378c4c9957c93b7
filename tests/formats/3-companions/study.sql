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
INSERT INTO "hpo_arrays" VALUES(1,'evidence','y',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A7B14AE47E17AF03FB81E85EB51B802405C8FC2F5285CFF3FA4703D0AD7A30040E17A14AE47E102401F85EB51B81EF93F5C8FC2F5285CEF3FD7A3703D0AD7F33F52B81E85EB51024014AE47E17A14FA3FE17A14AE47E1F63FB81E85EB51B80A401F85EB51B81EF93FF6285C8FC2F5F43FF6285C8FC2F5F83F295C8FC2F528EC3FCDCCCCCCCCCCF43F713D0AD7A370F53F1F85EB51B81EF13FEC51B81E85EBF13F333333333333C33F0AD7A3703D0A0140CDCCCCCCCCCC0040AE47E17A14AE0140666666666666084048E17A14AE47F53F00000000000000401F85EB51B81EED3FE17A14AE47E1F63F6666666666660040666666666666FA3FE17A14AE47E1FA3F14AE47E17A140240333333333333FF3FAE47E17A14AEE73FAE47E17A14AE0D40713D0AD7A370F53F3333333333330340CDCCCCCCCCCCFC3F14AE47E17A14EE3FA4703D0AD7A30040B81E85EB51B8FE3F0AD7A3703D0AB7BF3333333333330140666666666666004052B81E85EB51F03FD7A3703D0AD7F73FA4703D0AD7A302409A9999999999E13F52B81E85EB51C83F8FC2F5285C8FFA3FE17A14AE47E1FE3F0000000000000040D7A3703D0AD7F33FD7A3703D0AD70140AE47E17A14AE0B40333333333333EB3F000000000000FC3F8FC2F5285C8F0240A4703D0AD7A3E03FEC51B81E85EB094014AE47E17A14F23F8FC2F5285C8FFA3F85EB51B81E85EB3F713D0AD7A370F93F8FC2F5285C8FD23FCDCCCCCCCCCCF03F5C8FC2F5285CDF3FB81E85EB51B8F63F000000000000F43FA4703D0AD7A30240B81E85EB51B80040C3F5285C8FC20140333333333333F73FD7A3703D0AD7EB3F7B14AE47E17A0640A4703D0AD7A3F83F85EB51B81E85F33FCDCCCCCCCCCC0A40EC51B81E85EBE13F7B14AE47E17AF43FAE47E17A14AEF33F14AE47E17A14E63F7B14AE47E17A843F3D0AD7A3703D0040B81E85EB51B8CE3F5C8FC2F5285CF73F295C8FC2F528EC3FAE47E17A14AEF73F14AE47E17A14F23FEC51B81E85EBF13F9A9999999999034014AE47E17A140640666666666666FA3F14AE47E17A14EE3F52B81E85EB51F43F85EB51B81E85034052B81E85EB51F83F48E17A14AE47F13FA4703D0AD7A3D03FAE47E17A14AEF33FF6285C8FC2F5F43FEC51B81E85EBFD3FAE47E17A14AE1240295C8FC2F528E43FCDCCCCCCCCCCF03F000000000000E03F713D0AD7A370FD3FA4703D0AD7A3F83FA4703D0AD7A3E03F3D0AD7A3703DE23F8FC2F5285C8F044052B81E85EB51F03FC3F5285C8FC2F13FCDCCCCCCCCCCF03F295C8FC2F528FC3FB81E85EB51B8EE3F3333333333330140E17A14AE47E1004048E17A14AE47D13F');
INSERT INTO "hpo_arrays" VALUES(1,'evidence','blocks',X'934E554D5059010076007B276465736372273A20273C6932272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A6B0054002C00750014000A00690048003400080042004B0003002A000F005000400012000600390015000000460066001A00310070002800760059000E0026006A001F006C004C003F001D00290038006500430024007200170010001B000500320062006F00630057006E0027003700040019006D00470002005E002B001C004400180068003E002D00600073003D000C0020003A0007004E0036004F005F0001000D00640061002200580071000B005300090025001600130051005C0035004A005D0052001E00230011005A00410056005B0055002F003C00330074002E00490030004D006700770045003B002100');
INSERT INTO "hpo_arrays" VALUES(1,'untuned','predictions',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AE39C866D42B10040EAD084D3C59B00404F5ECC56E1BB0040E39C866D42B10040C6F26DF5DE6D06404F5ECC56E1BB004048828FDFCDCF0040E39C866D42B10040DF48C068B9420140C87326E9D9BCFA3F6405F9DE88B3E23F7952124C543B064061575A88D0BEF63FB43AC4AA9E69E83F3E7430AEEEE8FF3FF3BF0931DB08F23FEF54E33107EBE83F3D6F0EC202E3F53FDB5986E2251CF73FEB5935DADFABEA3FE90122EE3CE2C63F1DA2E5B2E0A000401DA2E5B2E0A00040A40B751E1055014041D9F16BB2F4FE3F67DAF62F0329F53F311C281FD8ACF23FA8B0D33EF9CEE43F9F019F0D42F6F53FE39C866D42B10040B5D69A7C894AF73F0303B6958475F73F18B259C9AC5DFD3F7B7A177A861D0040E2325AA8503FE33F23A4A52E5BE10740C391E863F18AF73FEB67DE9C64FCFC3F92955EBC18B2F33FBB79C3EED69DEE3F14E4FA18544C0040F5A6B7400308F43F006CB603A3CDCD3F64BDE791377FFB3F938234AF6C7F01405D936BC36AF5F63F64C24C27A779F83F6E7E97E1A7320340C2B0A9496D03F63F51FA88BC66B3E33FF5A6B7400308F43FAF2A341687CAFC3F09CCDB62FBC3F83F6842D813737DF83F938234AF6C7F0140BF7DE7DD30810840CA137744DBFDE53FAF2A341687CAFC3F825CFA76712A004051FA88BC66B3E33F000698838A540340D197B6FC3DC4F33FC6B9CA17906EF43FD7157532D263E23F01EC8739526FF93F498127DE0481D03F09CCDB62FBC3F83F2F925A9F3CB7E23FC6B9CA17906EF43FD4665FCF60CEF93FC4F33C2927E6014014E4FA18544C0040946FF82B01FCFE3F837A4115A58BF63F0B68742A3C1CEE3F14E4FA18544C0040A2AAC9D3CA2AF43FFB5791180AD2F83FBF7DE7DD308108402F925A9F3CB7E23FB5C6E316B5F6F63F7D0743946F6CF83F8931ACA3B6DAE73FF5EBE905A579DA3FC636C3B6FE5D0140F5EBE905A579DA3FA318EDEEA552FB3FB5C6E316B5F6F63FB9D243847B83FF3FB5C6E316B5F6F63F097BD4F92F59FC3F8A82AB8A0C070240ABDEF6DBBCEF0440B5C6E316B5F6F63F353C10280E6BF83F1F340FC91EFEFB3FAFA5BA56FC11F83FC9797434ECDA0140B5C6E316B5F6F63FF5EBE905A579DA3F47D6C215060DF43FF2671A28CC03F83FA8D868780279F83FABDEF6DBBCEF044014630FAFFF9EE63F353C10280E6BF83F353C10280E6BF83F1BD5802D162DF63F9C4B9B10ACB9FB3F1C1F8B385219E43FA8737D261619E53FE1BA9144240402405ED46855A73702406A479A1A8FAEF63FB5C6E316B5F6F63F1F340FC91EFEFB3F1BD5802D162DF63FABDEF6DBBCEF0440C636C3B6FE5D0140F5EBE905A579DA3F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','0',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AA99F39714A18F73F7D8D563B10A201407483C2B0652D024074B0EF098394014063CDD764EDA70740E1F263EA8DFCFE3FAC0B65B51AEAF73F65DFD4280766FD3F9C44D8C3A2B8014092CE435BB03DF93F9026430D426BE33FF3EBAB469B2E0C403D00A7777424F73FC53F9B36C83AE73F451B5CCC7A09FF3F5A510254F07EEC3FDDEAD9440269EC3FBAAA8D33F3B4F53FA7B644D57787F83FE04CA76D40A9EA3F7570523E5B2FBE3F22274D41C80C014020CF9BD6C2E803409EAF8FD6E0820440EC04BCD5166C0540E49C6DAAB51AF53F963E624C56C3F63F7E2B160FC073EB3F34B848E5EFCBF53F5C86457C6A0401406B527C095FA0F93F3C240AD9E146F53FFD5C0F55B4640040CCF2CAE824FEFB3F5D733279CF37DE3FD02A1E8249480D406DC09E1D2977F83F4A06A8479305FB3F4DAACCD259F4F23F13530A8A34CDEE3FF236A784EA0E0040642684797A4AF73F5E43580D5816D53F0192E5307E06FE3F15212182F596F93FD839894E5C77F83F69DB2154DF99F83F055C43C2A1B80240F3DA39DBFC89F63F30C58FE721E6F13F48FDFECB6ABCF63FA8F079A018F7FA3FF8E1F874BB8DF83F5F356BFDA439F83F5AD9C5ED2E6A0340C7D54CBD47BF0C40948B32D200DCEB3F15661F892711FA3FBDA23BCE436A0140437C9F0BB89CE83FD9F86FA47CEE0240A8B4AD955754F43F9A14EDE41808F43FDFD5FE1A4751EE3F1C38FDF55CDDF83F96D6576783BAC53F4562A2EF1ACBF73FA0152883391BE13F1B4A760E0D80F33FBC4D9476151DF73F28720CABA648014087B563E5032A004085B276DE36300240620C5F512620FB3F1C282B9AB185F03F971C1594F5C20040999056E173A1F53F86B2125AD804F93F6102D76607D5074063C48FCE2D3AEE3F9BF599357E05F83F9858F897832FF63F2B5D5962FD6DE53FFF7E5FB7E065CD3FA5896519EB6DFE3F6C30E26978EDD03F475F9D893375F63FB9AD72304BFCF53F5E4FE6968B600040745A42678BD1F83F0A93F9F5E91DF93F89D131D972AD014030D8E3DE59D2064018BA58DD3C56FA3F11C8F58C8C49F53F1B95A8790B4BFA3FF2701B45DF0AFE3FD16A477FE238FE3F8F12655EDF45F63FFF7E5FB7E065CD3F98C85DEA9A4EF33F5B935BFC23F7F63F9A2EB286EE1AF93FF60C1558E1930940304DC59A304CEA3F982098021407F63FC9E66217665CF53FB319656B338EF63FC6E1307C6475F93FBE169BF04BD6E13FBD05ACFFB3ECEB3F8ADAA618506902406FF686675EB0F63F60692C3A6E59F63FBA695990766AF43FB46A332ACBDBFA3FBB527A6DE180F63FA882C2662AB80140A5896519EB6DFE3F6C30E26978EDD03F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','1',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A14E39D27948EF73F0F554ECD08260040A7344CD7C830024068DBD8CD7ED8014058BB29BDBE8807407B027C0ACE43FE3F6F3236C7657FF63F6C1A1B023036FD3FF730AF02881B0140584482FDFBF9F53F220F5A4F8461E03F71A6C1E14DDE0B40A3E46F556FEEF73F986FE6BD7A2EE53F1E3930986AFBFC3F2F4761095440EC3FD1DCDAECCCB9ED3FCCD52A73C0C3EF3F8154655A7125F73F2483FD1AB7ACE93F8AAF41947122AF3F93066D4BB8AE004017260B8E7F7503400AA5D39D0FB804401596BB550A5204401A40C116DBADEB3FFE4CEA32AF9DF53F39B84574F875EF3F50B21A0DFEBBF63F2FEF20035F6A0040273058B1A21BF93F7A9460CA2824F73FD43E0C59F442FD3F3A0DF7AB4E8BFB3FB1DD311D0B4DE43F4CAAAC4CAE0A0D40BD3E91862093F83F2FFACB9A5257FB3FB434087EFC29F33FDA21BFB836F8F13F2A0739FCAB08FF3FF0F9C5A088ADF73F1D668AED9895DE3F33363C5D97CDF93F62030ECD7DDFFB3F01307AE2E5F8F73F2D5D03006220F83F7C7FD6108D0903401D8C33B95FCDF63F4005FED7AB44F03FE26F70F94C2EF73F1BCA39950AB2F83FA182CB7B6C8AF83F0EBB932BCADBF63FE347436240B30240DFB2DADE3E400E40C529595F3AD3E93F3D13DB9BE1A6F83F4336D6D0826B0040F2FED56212A1E83F447894EB1C3E034020CE266D8C5FF53FB7CBF7C0296AF53FD06239FCE8A0EA3F2C315BFECBA0F93F2C9FC6F31216D03F01E9FCCD8161F63FD8EC4707E1D3E43F649281F69D05F43FFC865FD94727F73F03C2E64AB1050040DBC17E9BD4F7FE3F992EDACBA18102406DBF5F5CCEA4F83F6ED412947351F03FC435657A2E5201408DDE1BBA2DAFF43F14EC2C72B4D7F83FAA51B92C93DB0840FF97E2B8BEA8E93F4D84DED3AC41F73FD35597E4EFFBF63FC2365A5E8A89E73F066F722170E6CB3F0BCD8A351199FF3F6DA11980D21ECD3F39927F7B3A0DF83FA405B7AB814BF53F7EE162F69A240140BDEA1975CB8AF73F5E221DA42868FA3FBAB6EC9BF9E50140AF7AB358CF180640AC1EDF40DEF1F83F50721C9FBC81F43FF3C31CB1612AF83F2FD24ACD34F0FF3F72BC162DB19CFD3F55DD58446F35F63F2C62A53BE17FCC3F9726EC9DE051F43F63360FBE91A4F73F2D344AF6C1EFF93FFF41ABB79A4B0B403BDCA4AADE25EA3F4F2030B464D6F43FBE86F9E7473BF43F7F9B127A523CF63F7F0527157125F83F9B6A3042A0DFE03F6D301A6619AEE43FF75A27CD77AA0240B5234350AF19FB3F9760661A67C3F63FEFF302A98841F63FA93972A8D951FA3FB6083AAD3B08F83F3AB2236BDB2502400BCD8A351199FF3F8B9ADD23EC4FD13F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','2',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200AD3AC25AEA0B1F83FB020B0EF0FBD0140A9053F4BEFB7014008F25525E9510140FE706EF69CEB04406FD09EBCB36CFC3F5C8BCFE0513FF83F98162EB70D3CFC3FAC9A206F364E02406B07CBA51464F33F38D56CD4BEDAE53F67C6E55EE55C0E40999DFE7E7BE2F73F7743676B96E0EC3FE46B51FFDBAAFD3F2D79F143920EEE3F7F6966B3659DEA3FDB1447D83D52EF3F7EC3B7566E7CF63F2D207C7F9026EE3F753B56A128F4C13FFAA11DC6C31901406D71C598D2D70240DA3BD8C29AA903400D1B9ED4AFD206403323544F1B56EE3F352A4B2EF2F8F43FA32E375699E7EC3F706034ADDAB6F63FC77FF005943DFA3F956894E3C0A1F73FFE6FCB45050AF53F8E94D24521C800401353ECEDDDA8FC3FD3FA0582E809E33FA44E23BCBFAA0F40ABA2531982E6F63FF94A3B3A361AFE3F692169265933EF3FD6CCD15E24B6E93F2ADD38600CC0FC3FEF6E7F948E5DF73F327E4392FA6BDA3F1A59CCA998C7F93FE55F22F1233BF93F0430667CEAF3F83F668993AAE13CFA3F5C91B773A0D30140FFF0F2292174F53FD375B64CCA6BF03FB156AED4406BF43F645228DA900FFB3F472B7671F176F83FF1EDD2F477A6F73FAB851DF6B55202400C985B6439640B40C6D229F48A9CF13F645228DA900FFB3F22BAD7AF2236FF3F48A55559DE69E73FC1D76A63211E0240AF11368D23CFF43FFD5DCB0371B4F53F8C380CBDBA4EEF3FE0A8562F0312F83F7E0475FC3317D63F0F6B7FB90DF7F73F15BC68885199E53F12E034D3C90DF43FEEFF30DF699DF63F25D82642936200400AD33DC9616FFF3FF4C6053B776E0340F6A27C0E02A2F73F4A4D8C3A98ABF03F49A190B44DA10140A9FAEC2A46C0F73F46D782F30145F83FE76C64AC03F006409A1DB592C329E63F254BC0D764BEF83F9106C0FCA740F73F03B460E56A0EE93FB3F2DC3CEEF5CB3FF2EF7C61DB5BFE3FBBDD5394748DD03FC47FA90E067AF93F4F66AC0812E9F73F6781396A0071024007F2F4447C8DFA3FB622ADC7ABEAF63F1EC2CFA6FE3B0240E17327D83DEC08409AB92C3E4B92FC3F413F2A264CACF03FE499C19C8706F83F17C02EAD7B7304400C0B3E7C8E4EFD3F9E4597D8A492FA3F799DC1AAF6E0CB3FA997780166D7F73F7B51F2AB1CD7FB3F3A4F1B1DC5B4FF3FC68521EAE0BA0B40FA6DC5BAD9B9EF3FD19EAA7E166CF33F951BA388B3B1F13F7C81E2E50603F83FA07F4649C779F83F20C4D5E779C4E33FA0C471E071FEE83F38E03425BAAE0140B7F74A8ACB4CFB3F40560DF08EDDF83F00C07F64D7C7F43FEB412456284EF63FF4C3BD81CF68F73F5845B73291C4FC3FE02C4536D004FE3F5791EF2807DBD13F');
INSERT INTO "hpo_arrays" VALUES(1,'trials','3',X'934E554D5059010076007B276465736372273A20273C6638272C2027666F727472616E5F6F72646572273A2046616C73652C20277368617065273A20283132302C292C207D202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020202020200A73E7E3CCE61CF33FD39D2DA567130240D9D7C6C93F500240319F3CB127370240EBA5DC03212207409C5AAF279C5AF93F755361B6363FF13FD0BD798B4AD4F63FB1A8F10C0B8703401D7B42491F81F83F26C9CEEAA250DB3F21F7A0682D550740A652A9EEEBA4F73F4025C9CAD762E73FB164462DD6D4FB3FD56D95255763E83F49FA514D569AEC3FF843F40B1628EF3FEAD0F877EB04F83FE5E63ABBCAB6E63F628245E7EADDC13F937ADEDA615B024054D0EB855F3A0540C678D8B936B40540A651F1D6B28006405A539341C7E0E33FD1AF026E9669F63F55C377DAEDB1ED3F4633C018DD19F73F8C19A35A92A5FF3FC88DECBF71B8FA3FD2DDDE4674C6F83F06542462686400408B75999D5AA4FD3F9A44F555B21AE23FFD275631FAE30E40BBFE0435479DF73F8E000ADF40F1FD3F0A733EC0B80AF33F0EDE9BFEFC2DF13F10AAEB13C655FD3F20E044228EACF83F713E6133487FE23F03388D365983F83F70B916B3EAF4FE3FB5857282A8F7FA3FBACA216C2D3CFA3FC2A61BC5472E02405DB2A577C96CF43FC92A4FE39DF5EE3F3BC5AD258382F73F180D04A89781F93F66547E7D2C95F73FFDA76CACC9D3FB3F0BD0ECD7DC280340D4DAC3CE36840F40CC4B844CB8DAE63F41820003385BF83FC7C62C00A92202400C215D14020EE73FB92A89FBC1000340B0804D82842CF63F6944147A2203F63FE64FDD5FDB35E83FBA2BE4937BA0FB3FAADD22A155E6B53F1FA24BA5CC6DF13F9BDF913AA95EE43FBECA5EA2CA95F33FB62245BC9936F33F64BAAA4A1E43FE3FFF3B32D98F40FD3F1677E13A61E70040270F45961B29F73F2BC921A36A9CF03F2FA87AF657A70340546AF7D2EDA7F73FF1CE5A2249E4F73F8ED80BA06A2C074057596F8882E4E63FBBB471353397F83F41611CE1C17FF43F5112E5C3EFE0EA3FAC19F45135A2D03F2952168AE4C6FF3F76C24B805CDDE03FE14297372DD9F63FE05C41538330F93F235320B59890004092BDCDEE896CF83FAA5EAA9651C2FA3FD26E439DF6E501400F0BAF76A340074009FD2F00332FFA3F6B28929200C4F33F26A240D9B869F83F25367E1F0F750040856D89178B42FD3F0D40D2293199F73F8C0311DEAB2ED33F840C2CECE69EF43F91B82C968D86F73FC9E0D7E5A1E9FC3F7B6B99B307E209408FAC6618349AE93F941EE2390129F53FED68BA44CCD9F43F3F81A358A284F63F1EF3C74C9E9CF93F4221F2968AA9DA3F353FA08088D7E83F3BEC6A9680670240A1909B95942FFB3F907B0FBC378CF53FDE8106D67303F83F19017F9DD762FC3F7E11054C87CFF53FFFF0E56A5E070140DA4275FF011FFF3FDDED5C0776AADB3F');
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
INSERT INTO "study_system_attributes" VALUES(2,1,'hpo:settings','{"identity": {"table": {"rows": 120, "features": {"a": "e39a7a6c1b67d349", "b": "d83cfc0a9815b3f3", "colour": "b7b7bd9e56f469e9f881ed90"}, "target": "a332f1d03da122c7"}, "task": "regression", "positive": null, "loss": {"name": "squared_error"}, "metric": "rmse", "monotone": {}, "threshold": null, "costs": null, "seed": 0, "folds": {"kind": "3 shuffled folds", "rows": "18e467774720144e"}, "space": {"lightgbm": {"base": "auto"}}, "pruner.by": "folds", "select_features": null, "keep": null, "companions": ["features", "kernel", "splines"], "pareto": null, "direction": null, "code": null}, "objectives": [{"name": "rmse", "maximize": false}], "spaces": {"lightgbm": {"learning_rate": {"type": "float", "low": 0.005, "high": 0.2, "log": true}, "num_leaves": {"type": "int", "low": 2, "high": 31, "log": true}, "min_data_in_leaf": {"type": "int", "low": 1, "high": 20, "log": true}, "feature_fraction": {"type": "float", "low": 0.3, "high": 1.0}, "feature_fraction_bynode": {"type": "float", "low": 0.3, "high": 1.0}, "bagging_fraction": {"type": "float", "low": 0.5, "high": 1.0}, "extra_trees": {"type": "categorical", "choices": [false, true]}, "lambda_l2": {"type": "float", "low": 0.0, "high": 12.0}, "min_data_per_group": {"type": "int", "low": 2, "high": 200, "log": true}, "cat_smooth": {"type": "float", "low": 1.0, "high": 200.0, "log": true}, "max_cat_to_onehot": {"type": "int", "low": 2, "high": 256, "log": true}}}, "loss": {"name": "squared_error", "alpha": null, "power": null, "at": null}, "folds": "3 shuffled folds", "select_features": false, "choices": {"ids": [], "keeps_copies_together": true, "group": null, "time": [], "folds": null, "scalings": {"doubles": {"unit_weights": false, "log1p": false, "target": {"offset": 0.0, "scale": 1.0}, "features": {}, "factor": 1.0, "never_negative": false}, "singles": {"unit_weights": false, "log1p": false, "target": {"offset": 0.0, "scale": 1.0}, "features": {}, "factor": 1.0, "never_negative": false}, "standard": {"unit_weights": false, "log1p": false, "target": {"offset": 1.5495833333333333, "scale": 0.8135440941064938}, "features": {}, "factor": 1.0, "never_negative": false}}, "huber_threshold": 0.393, "keeps_totals": false, "allows_square_root": false, "companions": ["features", "kernel", "splines"], "all_trials_read_text": false, "is_same_on_any_threads": false, "findings": [], "alternatives": []}, "declared": {"data": {"path": "../train.csv", "target": "y"}, "cv": {"folds": 3, "holdout": false}, "space": {"lightgbm": {"base": "auto"}}}, "lag": {"most": 12, "first": 3, "grows_every": 4, "blind": 0}}');
INSERT INTO "study_system_attributes" VALUES(3,1,'hpo:schema','{"columns": [{"name": "a", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null, "zones": null, "symbol": "", "span": [1.01, 4.89], "filled": 1.0}, {"name": "b", "kind": "number", "levels": [], "ignore_case": false, "parts": [], "date_order": null, "zones": null, "symbol": "", "span": [1.0, 5.0], "filled": 1.0}, {"name": "colour", "kind": "category", "levels": ["blue", "green", "red"], "ignore_case": false, "parts": [], "date_order": null, "zones": null, "symbol": null, "span": null, "filled": 1.0}], "target": {"name": "y", "task": "regression", "classes": []}, "weight": null, "exposure": null, "missing": [], "exposure_scale": 1.0, "delimiter": ",", "decimal": ".", "width": null, "query": null}');
INSERT INTO "study_system_attributes" VALUES(4,1,'hpo:budget','{"n_trials": 6, "timeout": null}');
INSERT INTO "study_system_attributes" VALUES(5,1,'hpo:strategy','{"sampler": {"name": "auto"}, "pruner": {"name": "paired", "tolerance": 1.0}}');
INSERT INTO "study_system_attributes" VALUES(6,1,'hpo:decision','{"threshold": null, "costs": null}');
INSERT INTO "study_system_attributes" VALUES(7,1,'hpo:findings','[]');
INSERT INTO "study_system_attributes" VALUES(8,1,'hpo:result','{"basis": {"trials": 6, "ensemble": {"trials": 3, "seeds": 1}, "test": null}, "members": [{"trial": 1, "family": "lightgbm", "share": 0.2, "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.06, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "num_iterations": 219}, "file": "", "columns": null, "companion": null}, {"trial": 2, "family": "lightgbm", "share": 0.4, "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1, "num_iterations": 327}, "file": "", "columns": null, "companion": "features"}, {"trial": 3, "family": "lightgbm", "share": 0.4, "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1, "num_iterations": 16}, "file": "", "columns": null, "companion": "kernel"}], "threshold": null, "verdict": {"metric": "rmse", "method": "bbc-cv", "new_rows": "new rows like these", "tuned": 0.3714337084198932, "tuned_interval": [0.28937835021351377, 0.46325868917430113], "untuned": 0.4660167759329068, "gain": 0.0945830675130136, "gain_interval": [0.0006878318746453838, 0.1884783031513818], "constant": 0.8135440941064938, "beats_constant": true, "alternatives": [], "cost": null, "coverage": null}, "importances": [0.32105062758806224, 0.45241086122763363, 0.22653851118430424], "is_rushed": false, "loss": 15.42413563426183, "gain_over_export": 0.005347432415196588, "effects": [{"feature": 1, "values": [1.05, 1.54, 2.12, 2.74, 3.46, 3.88, 4.52, 4.85], "changes": {"0": [1.4244042131127514, 0.6935356337708006, 0.030259245116245025, -0.27585004770344895, -0.3814037918668065, -0.4892463391877053, -0.47404295852949163, -0.5276559547123447]}}, {"feature": 0, "values": [1.12, 1.5, 2.17, 2.71, 3.36, 3.94, 4.43, 4.86], "changes": {"0": [0.1488262602519502, 0.32591850197585215, 0.5467225092944956, 0.3157959175257994, -0.02719410211882707, -0.3277166480737122, -0.47546319946619264, -0.5068892393893657]}}, {"feature": 2, "values": [0.0, 1.0, 2.0], "changes": {"0": [-0.32786258882185704, -0.2902444909086407, 0.6181070797304975]}}], "periods": []}');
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
INSERT INTO "trial_intermediate_values" VALUES(1,1,1,3.30141174502374623589e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,2,3.56676658393543732916e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,1,3,3.70522644695832459316e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,2,1,3.64312342586559867463e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,2,2,3.65822588175631735474e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,2,3,3.69938185461131274767e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,3,1,3.30759642809513088046e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,3,2,3.63729849831807339199e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,3,3,3.73979821970685299969e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(10,4,1,3.47019791321347415014e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(11,4,2,3.57870826673851338828e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(12,4,3,3.7372490211976333585e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(13,5,1,4.01217194066932902885e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(14,6,1,4.49729543356069183523e-01,'FINITE');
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
INSERT INTO "trial_params" VALUES(1,1,'learning_rate',0.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(2,1,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(3,1,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 20}}');
INSERT INTO "trial_params" VALUES(4,1,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(5,1,'feature_fraction_bynode',0.7,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(6,1,'bagging_fraction',0.85,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(7,1,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(8,1,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(9,1,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(10,1,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(11,1,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(12,2,'learning_rate',0.06,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(13,2,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(14,2,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 20}}');
INSERT INTO "trial_params" VALUES(15,2,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(16,2,'feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(17,2,'bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(18,2,'extra_trees',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(19,2,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(20,2,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(21,2,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(22,2,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(23,3,'learning_rate',0.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(24,3,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(25,3,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 20}}');
INSERT INTO "trial_params" VALUES(26,3,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(27,3,'feature_fraction_bynode',0.7,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(28,3,'bagging_fraction',0.85,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(29,3,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(30,3,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(31,3,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(32,3,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(33,3,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(34,4,'learning_rate',0.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(35,4,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(36,4,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 20}}');
INSERT INTO "trial_params" VALUES(37,4,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(38,4,'feature_fraction_bynode',0.7,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(39,4,'bagging_fraction',0.85,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(40,4,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(41,4,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(42,4,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(43,4,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(44,4,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(45,5,'learning_rate',0.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(46,5,'num_leaves',6.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(47,5,'min_data_in_leaf',3.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 20}}');
INSERT INTO "trial_params" VALUES(48,5,'feature_fraction',0.9,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(49,5,'feature_fraction_bynode',0.7,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(50,5,'bagging_fraction',0.85,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(51,5,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(52,5,'lambda_l2',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(53,5,'min_data_per_group',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(54,5,'cat_smooth',15.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(55,5,'max_cat_to_onehot',8.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
INSERT INTO "trial_params" VALUES(56,6,'learning_rate',0.1,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 0.2, "log": true}}');
INSERT INTO "trial_params" VALUES(57,6,'num_leaves',31.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 31}}');
INSERT INTO "trial_params" VALUES(58,6,'min_data_in_leaf',20.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 20}}');
INSERT INTO "trial_params" VALUES(59,6,'feature_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(60,6,'feature_fraction_bynode',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.3, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(61,6,'bagging_fraction',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.5, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(62,6,'extra_trees',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [false, true]}}');
INSERT INTO "trial_params" VALUES(63,6,'lambda_l2',0.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 12.0, "log": false}}');
INSERT INTO "trial_params" VALUES(64,6,'min_data_per_group',100.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 200}}');
INSERT INTO "trial_params" VALUES(65,6,'cat_smooth',10.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1.0, "high": 200.0, "log": true}}');
INSERT INTO "trial_params" VALUES(66,6,'max_cat_to_onehot',4.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 2, "high": 256}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'fixed_params','{"learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(2,1,'hpo:opening','0');
INSERT INTO "trial_system_attributes" VALUES(3,1,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(4,1,'hpo:owner','"2956f403b651:18445"');
INSERT INTO "trial_system_attributes" VALUES(5,1,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(6,2,'fixed_params','{"learning_rate": 0.06, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(7,2,'hpo:opening','1');
INSERT INTO "trial_system_attributes" VALUES(8,2,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(9,2,'hpo:owner','"2956f403b651:18445"');
INSERT INTO "trial_system_attributes" VALUES(10,2,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(11,3,'fixed_params','{"learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(12,3,'hpo:companion','"features"');
INSERT INTO "trial_system_attributes" VALUES(13,3,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(14,3,'hpo:owner','"2956f403b651:18445"');
INSERT INTO "trial_system_attributes" VALUES(15,3,'hpo:seen','0');
INSERT INTO "trial_system_attributes" VALUES(16,4,'fixed_params','{"learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(17,4,'hpo:companion','"kernel"');
INSERT INTO "trial_system_attributes" VALUES(18,4,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(19,4,'hpo:owner','"2956f403b651:18445"');
INSERT INTO "trial_system_attributes" VALUES(20,4,'hpo:seen','1');
INSERT INTO "trial_system_attributes" VALUES(21,5,'fixed_params','{"learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}');
INSERT INTO "trial_system_attributes" VALUES(22,5,'hpo:companion','"splines"');
INSERT INTO "trial_system_attributes" VALUES(23,5,'hpo:kind','true');
INSERT INTO "trial_system_attributes" VALUES(24,5,'hpo:owner','"2956f403b651:18445"');
INSERT INTO "trial_system_attributes" VALUES(25,5,'hpo:seen','1');
INSERT INTO "trial_system_attributes" VALUES(26,6,'fixed_params','{"learning_rate": 0.1, "num_leaves": 31, "min_data_in_leaf": 20, "feature_fraction": 1.0, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": false, "lambda_l2": 0.0, "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4}');
INSERT INTO "trial_system_attributes" VALUES(27,6,'hpo:opening','2');
INSERT INTO "trial_system_attributes" VALUES(28,6,'hpo:owner','"2956f403b651:18445"');
INSERT INTO "trial_system_attributes" VALUES(29,6,'hpo:seen','2');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'fold_scores','[0.3559232266726819, 0.3679702518166292, 0.38767445559818625]');
INSERT INTO "trial_user_attributes" VALUES(2,1,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(3,1,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(4,1,'fit_seconds','0.0377');
INSERT INTO "trial_user_attributes" VALUES(5,1,'curve','[[1, 0.7241], [4, 0.6852], [7, 0.65221], [10, 0.6224], [16, 0.56667], [28, 0.48007], [40, 0.42042], [52, 0.37466], [64, 0.35376], [77, 0.33559], [99, 0.33014], [121, 0.33366], [147, 0.33849], [180, 0.34602], [219, 0.3539], [286, 0.36263]]');
INSERT INTO "trial_user_attributes" VALUES(6,1,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(7,1,'candidate','{"family": "lightgbm", "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1}, "rounds": 234, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(8,1,'seconds','0.11');
INSERT INTO "trial_user_attributes" VALUES(9,2,'fold_scores','[0.37833466770946095, 0.36320497992806583, 0.36827490874586705]');
INSERT INTO "trial_user_attributes" VALUES(10,2,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(11,2,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(12,2,'fit_seconds','0.0243');
INSERT INTO "trial_user_attributes" VALUES(13,2,'curve','[[1, 0.7333], [4, 0.66705], [7, 0.62344], [10, 0.58961], [16, 0.5191], [24, 0.45227], [36, 0.39737], [48, 0.37629], [60, 0.36528], [72, 0.36568], [87, 0.37107], [106, 0.37052], [129, 0.37149], [157, 0.37231], [192, 0.37643], [250, 0.38096]]');
INSERT INTO "trial_user_attributes" VALUES(14,2,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(15,2,'candidate','{"family": "lightgbm", "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.06, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": true, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8}, "rounds": 219, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(16,2,'seconds','0.0676');
INSERT INTO "trial_user_attributes" VALUES(17,3,'fold_scores','[0.35161980606112675, 0.3777179208411838, 0.3926017390097454]');
INSERT INTO "trial_user_attributes" VALUES(18,3,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(19,3,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(20,3,'fit_seconds','0.1121');
INSERT INTO "trial_user_attributes" VALUES(21,3,'curve','[[1, 0.72373], [4, 0.6809], [8, 0.62836], [12, 0.58795], [20, 0.51788], [32, 0.43775], [48, 0.37222], [60, 0.34881], [77, 0.33336], [93, 0.33287], [121, 0.33644], [147, 0.34123], [192, 0.35043], [234, 0.35124], [306, 0.35159], [401, 0.35345]]');
INSERT INTO "trial_user_attributes" VALUES(22,3,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(23,3,'candidate','{"family": "lightgbm", "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1}, "rounds": 327, "mask": null, "scaling": null, "text": null, "made_features": {"made": []}, "smooth": null}');
INSERT INTO "trial_user_attributes" VALUES(24,3,'seconds','0.2787');
INSERT INTO "trial_user_attributes" VALUES(25,4,'fold_scores','[0.3568046061385139, 0.36925122730729504, 0.39511887291348113]');
INSERT INTO "trial_user_attributes" VALUES(26,4,'also_report','{}');
INSERT INTO "trial_user_attributes" VALUES(27,4,'threshold','null');
INSERT INTO "trial_user_attributes" VALUES(28,4,'fit_seconds','0.126');
INSERT INTO "trial_user_attributes" VALUES(29,4,'curve','[[1, 0.34702], [2, 0.3479], [4, 0.34852], [6, 0.35044], [7, 0.35166], [9, 0.35304], [12, 0.35526], [16, 0.3568], [18, 0.3573], [24, 0.35788], [32, 0.36165], [40, 0.36664], [44, 0.3674], [52, 0.36965], [60, 0.37135], [68, 0.37543]]');
INSERT INTO "trial_user_attributes" VALUES(30,4,'cut_short','false');
INSERT INTO "trial_user_attributes" VALUES(31,4,'candidate','{"family": "lightgbm", "params": {"objective": "regression", "categorical_column": [2], "seed": 0, "deterministic": true, "force_col_wise": true, "feature_pre_filter": false, "learning_rate": 0.03, "num_leaves": 6, "min_data_in_leaf": 3, "feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "extra_trees": false, "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8, "bagging_freq": 1}, "rounds": 16, "mask": null, "scaling": null, "text": null, "made_features": null, "smooth": {"has_waves": true, "basis": null, "weights": [], "gains": [], "centre": []}}');
INSERT INTO "trial_user_attributes" VALUES(32,4,'seconds','0.2768');
INSERT INTO "trial_user_attributes" VALUES(33,5,'curve','[[1, 0.40122], [2, 0.40188], [3, 0.40218], [5, 0.40389], [6, 0.40463], [8, 0.40577], [9, 0.40642], [12, 0.40725], [14, 0.40686], [18, 0.40871], [20, 0.40747], [28, 0.40812], [32, 0.40757], [40, 0.4096], [44, 0.40982], [52, 0.4121]]');
INSERT INTO "trial_user_attributes" VALUES(34,5,'seconds','0.0152');
INSERT INTO "trial_user_attributes" VALUES(35,6,'curve','[[1, 0.70814], [2, 0.68363], [3, 0.65596], [5, 0.61117], [6, 0.59672], [8, 0.56625], [9, 0.55035], [12, 0.51543], [14, 0.49933], [18, 0.47616], [20, 0.46839], [28, 0.45538], [32, 0.45156], [40, 0.44993], [44, 0.45238], [52, 0.45585]]');
INSERT INTO "trial_user_attributes" VALUES(36,6,'seconds','0.0143');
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
INSERT INTO "trial_values" VALUES(1,1,0,3.70522644695832459316e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,3.69938185461131274767e-01,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,3.73979821970685299969e-01,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,3.7372490211976333585e-01,'FINITE');
INSERT INTO "trial_values" VALUES(5,5,0,4.01217194066932902885e-01,'FINITE');
INSERT INTO "trial_values" VALUES(6,6,0,4.49729543356069183523e-01,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 12:39:19.282965','2027-01-02 12:39:19.403920');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 12:39:19.426646','2027-01-02 12:39:19.491122');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-02 12:39:19.503348','2027-01-02 12:39:19.781295');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 12:39:19.815574','2027-01-02 12:39:20.092286');
INSERT INTO "trials" VALUES(5,4,1,'PRUNED','2027-01-02 12:39:20.105615','2027-01-02 12:39:20.123183');
INSERT INTO "trials" VALUES(6,5,1,'PRUNED','2027-01-02 12:39:20.131855','2027-01-02 12:39:20.148101');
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
