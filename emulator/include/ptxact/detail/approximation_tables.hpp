// The special-function unit's tables, fitted to a GPU's results. Do not edit; on sm_75 or later, run
//   ptxact capture --approximation-tables -o emulator/include/ptxact/detail/approximation_tables.hpp
#pragma once

#include <ptxact/detail/special_table.hpp>

// clang-format off
namespace ptxact::detail {

inline constexpr const char* approximation_source = "NVIDIA H100 80GB HBM3, sm_90";

PTXACT_INLINE constexpr SpecialTable ex2_table() {
  return {
    U"\x800000ef\x8164d2af\x82cd87af\x843a296f\x85aac4af\x871f626f\x88980f2f\x8a14d66f\x8b95c32f\x8d1ae06f\x8ea43a2f"
    U"\x9031dd6f\x91c3d46f\x935a2c2f\x94f4f0ef\x96942e6f\x9837f16f\x99e046af\x9b8d3a6f\x9d3edaaf\x9ef5332f\xa0b0522f"
    U"\xa27043af\xa435166f\xa5fed76f\xa7cd946f\xa9a15b6f\xab7a3aaf\xad583faf\xaf3b796f\xb123f6af\xb311c4ef\xb504f3ef"
    U"\xb6fd92ef\xb8fbb06f\xbaff5b6f\xbd08a46f\xbf179aaf\xc12c4def\xc346cdaf\xc5672aef\xc78d75af\xc9b9beaf\xcbec15ef"
    U"\xce248cef\xd06334af\xd2a81e6f\xd4f35b6f\xd744fdef\xd99d16af\xdbfbb86f\xde60f5af\xe0cce02f\xe33f8aaf\xe5b907ef"
    U"\xe8396b6f\xeac0c82f\xed4f312f\xefe4baaf\xf281782f\xf5257e2f\xf7d0e0af\xfa83b3ef\xfd3e0d2f",
    U"\x000162e4\x000166c0\x00016aa8\x00016e9c\x00017298\x000176a4\x00017ab8\x00017ed8\x00018300\x00018738\x00018b7c"
    U"\x00018fc8\x00019424\x0001988c\x00019cfc\x0001a17c\x0001a608\x0001aaa0\x0001af48\x0001b3f8\x0001b8b8\x0001bd84"
    U"\x0001c260\x0001c748\x0001cc3c\x0001d140\x0001d650\x0001db70\x0001e09c\x0001e5d8\x0001eb20\x0001f07c\x0001f5e4"
    U"\x0001fb5c\x000200e0\x00020678\x00020c1c\x000211d0\x00021794\x00021d6c\x00022350\x00022944\x00022f4c\x00023564"
    U"\x00023b8c\x000241c4\x00024810\x00024e6c\x000254d8\x00025b58\x000261ec\x00026890\x00026f44\x00027610\x00027cec"
    U"\x000283dc\x00028adc\x000291f4\x00029920\x0002a05c\x0002a7b0\x0002af14\x0002b690\x0002be20",
    U"\x000f7188\x000fa988\x000fd188\x000ff988\x00103188\x00104988\x00107988\x0010a188\x0010e988\x00111188\x00113988"
    U"\x00117988\x0011a188\x0011c188\x00120984\x00123988\x00126988\x0012a180\x0012c188\x00130988\x00133988\x00137188"
    U"\x00139988\x0013c988\x00140988\x00143988\x00147988\x0014a988\x0014f188\x00152988\x00157188\x00159988\x0015d988"
    U"\x00160988\x00165988\x00168988\x0016d188\x00171988\x00176188\x00178988\x0017d988\x00182988\x00185988\x00189988"
    U"\x0018e188\x00193188\x00196988\x0019b188\x001a0988\x001a5188\x001a8988\x001ad188\x001b3188\x001b6988\x001bb988"
    U"\x001c0188\x001c6988\x001ca988\x001ce988\x001d5188\x001d9188\x001df988\x001e4988\x001ea180"};
}

PTXACT_INLINE constexpr SpecialTable lg2_table() {
  return {
    U"\x000000e6\x02dcf346\x05aeb606\x08759d46\x0b31fca6\x0de42246\x108c5986\x132aea66\x15c01b66\x184c2ca6\x1acf5f06"
    U"\x1d49ef26\x1fbc1786\x22260fe6\x24880fe6\x26e24a86\x2934f126\x2b803566\x2dc444a6\x30014b86\x323775e6\x3466ec66"
    U"\x368fd826\x38b25fc6\x3acea846\x3ce4d5a6\x3ef50b46\x40ff6aa6\x43041446\x450328a6\x46fcc546\x48f107c6\x4ae00da6"
    U"\x4cc9f206\x4eaed0a6\x508ec2e6\x5269e206\x544046c6\x561209a6\x57df4066\x59a80286\x5b6c6626\x5d2c8006\x5ee86406"
    U"\x60a027a6\x6253de26\x64039926\x65af6c06\x67576886\x68fba066\x6a9c2486\x6c3904c6\x6dd252c6\x6f681ce6\x70fa7366"
    U"\x72896426\x7414fde6\x759d4fa6\x77226746\x78a45106\x7a231ba6\x7b9ed266\x7d1782a6\x7e8d3886",
    U"\x0002e2a0\x0002d744\x0002cc40\x0002c190\x0002b730\x0002ad1c\x0002a354\x000299d0\x00029090\x00028790\x00027ed0"
    U"\x0002764c\x00026e04\x000265f0\x00025e10\x00025664\x00024ee8\x0002479c\x00024080\x0002398c\x000232c8\x00022c28"
    U"\x000225b0\x00021f60\x00021930\x00021328\x00020d40\x0002077c\x000201d8\x0001fc50\x0001f6e8\x0001f19c\x0001ec70"
    U"\x0001e75c\x0001e260\x0001dd84\x0001d8bc\x0001d40c\x0001cf78\x0001caf8\x0001c68c\x0001c238\x0001bdf8\x0001b9d0"
    U"\x0001b5b8\x0001b1b4\x0001adc4\x0001a9e4\x0001a614\x0001a258\x00019eb0\x00019b14\x00019788\x0001940c\x000190a0"
    U"\x00018d40\x000189f4\x000186b0\x0001837c\x00018058\x00017d3c\x00017a30\x00017730\x0001743c",
    U"\xffd29110\xffd3f114\xffd53110\xffd67110\xffd7a110\xffd8d114\xffd9e114\xffdb0110\xffdc0110\xffdd1110\xffde0110"
    U"\xffdee114\xffdfa114\xffe08110\xffe15110\xffe21114\xffe2e110\xffe39114\xffe43110\xffe4f114\xffe57110\xffe62110"
    U"\xffe6c110\xffe74100\xffe7f110\xffe87110\xffe90100\xffe97114\xffe9e110\xffea6110\xffead110\xffeb5114\xffeba110"
    U"\xffec1114\xffec9110\xffecd114\xffed4114\xffedb114\xffedf110\xffee5110\xffeec114\xffef1110\xffef6110\xffefa110"
    U"\xffeff110\xfff03114\xfff07114\xfff0c114\xfff12114\xfff16110\xfff18110\xfff1d114\xfff21110\xfff25114\xfff28100"
    U"\xfff2d110\xfff2f114\xfff34110\xfff37114\xfff39110\xfff3d114\xfff40110\xfff43110\xfff46114"};
}

PTXACT_INLINE constexpr SpecialTable rcp_table() {
  return {
    U"\x80000007\x7f01fc47\x7e07e0c7\x7d1196a7\x7c1f07c7\x7b301f07\x7a44c707\x795ceb47\x78787887\x77975bc7\x76b98227"
    U"\x75ded967\x750750a7\x7432d687\x73615a67\x7292cc47\x71c71ca7\x70fe3c47\x70381c47\x6f74ae47\x6eb3e467\x6df5b127"
    U"\x6d3a06e7\x6c80d947\x6bca1b27\x6b15c0c7\x6a63bdc7\x69b406c7\x690690c7\x685b5027\x67b23aa7\x670b4567\x666666a7"
    U"\x65c39427\x6522c407\x6483ed67\x63e70667\x634c0687\x62b2e487\x621b9827\x618618a7\x60f25e27\x606060a7\x5fd01847"
    U"\x5f417d47\x5eb48867\x5e293247\x5d9f73c7\x5d174627\x5c90a227\x5c0b8187\x5b87de07\x5b05b0a7\x5a84f387\x5a05a087"
    U"\x5987b1c7\x590b21a7\x588fea47\x581605c7\x579d6f07\x572620e7\x56b01607\x563b4927\x55c7b527\x55555587\x54e42587"
    U"\x54742007\x54054087\x539782e7\x532ae247\x52bf5ac7\x5254e7e7\x51eb8567\x51832f67\x511be1c7\x50b598c7\x505050a7"
    U"\x4fec0547\x4f88b347\x4f2656c7\x4ec4ec87\x4e647107\x4e04e0a7\x4da63827\x4d487427\x4ceb91a7\x4c8f8d67\x4c346447"
    U"\x4bda1347\x4b809767\x4b27ed67\x4ad01307\x4a7904e7\x4a22c087\x49cd4327\x49788a07\x49249287\x48d15a27\x487ede67"
    U"\x482d1c67\x47dc1247\x478bbd27\x473c1ae7\x46ed2947\x469ee5c7\x46514e27\x46046087\x45b81a67\x456c79c7\x45217c87"
    U"\x44d72087\x448d63e7\x44444487\x43fbc087\x43b3d5e7\x436c8307\x4325c587\x42df9be7\x429a0487\x4254fd07\x42108467"
    U"\x41cc9887\x418937a7\x41466027\x41041087\x40c24727\x40810227\x40404067",
    U"\xffff0002\xffff03f6\xffff07d3\xffff0b99\xffff0f4a\xffff12e5\xffff166b\xffff19de\xffff1d3d\xffff2089\xffff23c3"
    U"\xffff26ec\xffff2a03\xffff2d09\xffff2fff\xffff32e5\xffff35bc\xffff3884\xffff3b3d\xffff3de8\xffff4085\xffff4315"
    U"\xffff4597\xffff480d\xffff4a77\xffff4cd4\xffff4f26\xffff516c\xffff53a7\xffff55d8\xffff57fd\xffff5a19\xffff5c2a"
    U"\xffff5e31\xffff602f\xffff6224\xffff640f\xffff65f1\xffff67cb\xffff699c\xffff6b65\xffff6d26\xffff6edf\xffff7090"
    U"\xffff723a\xffff73dc\xffff7578\xffff770c\xffff7899\xffff7a20\xffff7ba0\xffff7d19\xffff7e8c\xffff7ffa\xffff8161"
    U"\xffff82c2\xffff841e\xffff8573\xffff86c4\xffff880f\xffff8955\xffff8a95\xffff8bd1\xffff8d08\xffff8e39\xffff8f66"
    U"\xffff908f\xffff91b3\xffff92d2\xffff93ed\xffff9504\xffff9616\xffff9725\xffff982f\xffff9936\xffff9a38\xffff9b37"
    U"\xffff9c32\xffff9d2a\xffff9e1e\xffff9f0e\xffff9ffb\xffffa0e4\xffffa1cb\xffffa2ae\xffffa38d\xffffa46a\xffffa544"
    U"\xffffa61a\xffffa6ee\xffffa7bf\xffffa88c\xffffa958\xffffaa20\xffffaae5\xffffaba8\xffffac69\xffffad27\xffffade2"
    U"\xffffae9b\xffffaf51\xffffb005\xffffb0b7\xffffb166\xffffb213\xffffb2be\xffffb367\xffffb40d\xffffb4b2\xffffb554"
    U"\xffffb5f4\xffffb693\xffffb72f\xffffb7c9\xffffb862\xffffb8f8\xffffb98d\xffffba20\xffffbab1\xffffbb40\xffffbbce"
    U"\xffffbc5a\xffffbce4\xffffbd6d\xffffbdf4\xffffbe79\xffffbefd\xffffbf7f",
    U"\x000fd5ce\x000f75ce\x000f19ce\x000ec5ce\x000e6dce\x000e19ce\x000dcdcc\x000d7dce\x000d35ce\x000cedce\x000ca5ce"
    U"\x000c5dce\x000c19ce\x000bd9ce\x000b99ce\x000b5dce\x000b1dce\x000ae1c8\x000aa9ce\x000a75cc\x000a41ce\x000a09ce"
    U"\x0009ddce\x0009a9ce\x000975ce\x000949c8\x000919cc\x0008f1c8\x0008c5cc\x000895cc\x000871ce\x000845ce\x00081dce"
    U"\x0007f9ce\x0007d5ce\x0007a9cc\x000789ce\x000769ce\x000745ce\x000725ce\x000705ce\x0006e5ce\x0006c5ce\x0006a9cc"
    U"\x000689cc\x000671c8\x00064dce\x000635ce\x000619ce\x0005fdce\x0005e5ce\x0005cdce\x0005b9cc\x000599cc\x000585ce"
    U"\x000571cc\x000555ce\x000545ce\x00052dcc\x000519ce\x000501ce\x0004f1cc\x0004d9ce\x0004c5cc\x0004b9ce\x0004a5ce"
    U"\x00048dce\x00047dce\x00046dce\x00045dce\x000449cc\x00043dce\x000429ce\x00041dcc\x000409cc\x000401c0\x0003edce"
    U"\x0003e1cc\x0003cdce\x0003c1cc\x0003b5ce\x0003a5ce\x00039dce\x000389ce\x00037dce\x000379ce\x000369cc\x000359cc"
    U"\x000351cc\x000341cc\x000335ce\x000331c8\x00031dce\x000315ce\x000311cc\x000305cc\x0002f5ce\x0002e9ce\x0002e1cc"
    U"\x0002d9ce\x0002d1ce\x0002c9ce\x0002bdce\x0002b5ce\x0002adce\x0002a5cc\x000299ce\x000295ce\x000285ce\x000281c8"
    U"\x00027dce\x00026dce\x000269ce\x000265ce\x000259cc\x000255ce\x00024dce\x000245ce\x00023dca\x00023dce\x000231cc"
    U"\x000229cc\x000225ce\x00021dce\x000215ce\x000211ce\x00020dce\x000209ce"};
}

PTXACT_INLINE constexpr SpecialTable rsqrt_table() {
  return {
    U"\x7fffffdf\x7f02f5df\x7e0bb21f\x7d19fc9f\x7c2da13f\x7b466ddf\x7a64335f\x7986c4df\x78adf79f\x77d9a27f\x77099ebf"
    U"\x763dc81f\x7575fa7f\x74b214ff\x73f1f69f\x7335813f\x727c96ff\x71c71c9f\x7114f63f\x70660adf\x6fba417f\x6f11825f"
    U"\x6e6bb6df\x6dc8c95f\x6d28a4df\x6c8b359f\x6bf0679f\x6b5828bf\x6ac266ff\x6a2f113f\x699e16bf\x690f683f\x6882f5ff"
    U"\x67f8b11f\x67708aff\x66ea76bf\x6666669f\x65e44dbf\x65641fff\x64e5d0df\x646955bf\x63eea27f\x6375ad1f\x62fe6adf"
    U"\x6288d19f\x6214d77f\x61a2737f\x61319bbf\x60c247ff\x60546f1f\x5fe8091f\x5f7d0dff\x5f1375df\x5eab38df\x5e444fdf"
    U"\x5ddeb37f\x5d7a5d3f\x5d17461f\x5cb5677f\x5c54badf\x5bf53a3f\x5b96df3f\x5b39a4ff\x5add84df\x5a82795f\x59cf8c7f"
    U"\x5920b4ff\x5875cadf\x57cea97f\x572b2dbf\x568b365f\x55eea2bf\x5555557f\x54bf311f\x542c1adf\x539bf7df\x530eafdf"
    U"\x52842a7f\x51fc511f\x51770edf\x50f44d9f\x5073fa5f\x4ff6023f\x4f7a525f\x4f00d95f\x4e89871f\x4e144b1f\x4da1161f"
    U"\x4d2fd91f\x4cc085ff\x4c530f5f\x4be7683f\x4b7d831f\x4b1554ff\x4aaed11f\x4a49ed1f\x49e69d1f\x4984d7bf\x4924929f"
    U"\x48c5c37f\x4868617f\x480c635f\x47b1c07f\x4758707f\x47006abf\x46a9a7df\x46541fdf\x45ffcbdf\x45aca3ff\x455aa1ff"
    U"\x4509bf1f\x44b9f41f\x446b3b9f\x441d8f5f\x43d0e97f\x438543df\x433a98ff\x42f0e41f\x42a81eff\x426045bf\x4219529f"
    U"\x41d3413f\x418e0d1f\x4149b13f\x4106297f\x40c3715f\x4081851f\x4040611f",
    U"\xffff0005\xffff05e8\xffff0b91\xffff1105\xffff1645\xffff1b55\xffff2037\xffff24ed\xffff2979\xffff2dde\xffff321c"
    U"\xffff3637\xffff3a2f\xffff3e06\xffff41be\xffff4558\xffff48d5\xffff4c36\xffff4f7e\xffff52ac\xffff55c2\xffff58c1"
    U"\xffff5ba9\xffff5e7c\xffff613b\xffff63e6\xffff667e\xffff6904\xffff6b79\xffff6ddc\xffff7030\xffff7273\xffff74a8"
    U"\xffff76ce\xffff78e6\xffff7af1\xffff7cef\xffff7ee0\xffff80c5\xffff829e\xffff846c\xffff862f\xffff87e7\xffff8995"
    U"\xffff8b39\xffff8cd3\xffff8e64\xffff8fed\xffff916c\xffff92e3\xffff9452\xffff95b8\xffff9717\xffff986f\xffff99bf"
    U"\xffff9b08\xffff9c4b\xffff9d87\xffff9ebc\xffff9feb\xffffa114\xffffa237\xffffa354\xffffa46c\xffff4aff\xffff4f28"
    U"\xffff5329\xffff5704\xffff5aba\xffff5e4f\xffff61c2\xffff6517\xffff684e\xffff6b6a\xffff6e6a\xffff7151\xffff741f"
    U"\xffff76d7\xffff7978\xffff7c03\xffff7e7b\xffff80df\xffff8330\xffff8570\xffff879f\xffff89bd\xffff8bcb\xffff8dcb"
    U"\xffff8fbc\xffff919f\xffff9374\xffff953d\xffff96f9\xffff98aa\xffff9a4f\xffff9be9\xffff9d78\xffff9efd\xffffa078"
    U"\xffffa1ea\xffffa352\xffffa4b2\xffffa609\xffffa757\xffffa89e\xffffa9dd\xffffab14\xffffac44\xffffad6d\xffffae8f"
    U"\xffffafab\xffffb0c0\xffffb1cf\xffffb2d8\xffffb3dc\xffffb4d9\xffffb5d1\xffffb6c4\xffffb7b2\xffffb89b\xffffb97f"
    U"\xffffba5e\xffffbb39\xffffbc0f\xffffbce1\xffffbdaf\xffffbe79\xffffbf3e",
    U"\x001791fe\x0016a9fc\x0015d1ff\x001501ff\x001441fe\x001389ff\x0012d9ff\x001231ff\x001191ff\x0010f9fe\x001071fc"
    U"\x000fe1ff\x000f61ff\x000ee1fe\x000e69fe\x000df1f8\x000d89ff\x000d21fe\x000cb9fe\x000c59fc\x000bf9fe\x000ba1ff"
    U"\x000b51ff\x000b01fc\x000ab1ff\x000a61fe\x000a19fe\x0009d1fc\x000989ff\x000951fc\x000911f8\x0008d9ff\x000899fc"
    U"\x000861fe\x000831fe\x0007f9ff\x0007c1fe\x000791f8\x000761ff\x000739fe\x000709fc\x0006e1ff\x0006b9ff\x000691ff"
    U"\x000669ff\x000649ff\x000621fc\x0005f9ff\x0005d9fc\x0005b9ff\x000599fe\x000581f8\x000561fd\x000541ff\x000529ff"
    U"\x000511f8\x0004f1ff\x0004d1ff\x0004b9fc\x0004a1ff\x000489fc\x000479ff\x000461fc\x000449fc\x0010a9ff\x001009fc"
    U"\x000f69ff\x000ed9fc\x000e59fe\x000dd1ff\x000d59fe\x000ce1ff\x000c71fe\x000c01fe\x000b99fe\x000b39ff\x000ae1ff"
    U"\x000a81ff\x000a31f8\x0009e1ff\x000991ff\x000949ff\x000901f0\x0008b9fc\x000879ff\x000839ff\x000801ff\x0007c1ff"
    U"\x000789fc\x000759ff\x000729fc\x0006f1ff\x0006c9ff\x000691fe\x000669ff\x000639ff\x000619fc\x0005f1ff\x0005c9fc"
    U"\x0005a1fe\x000581fe\x000559fe\x000539ff\x000519ff\x0004f9fe\x0004d9ff\x0004c1fc\x0004a1fc\x000489ff\x000471ff"
    U"\x000451ff\x000441e0\x000429ff\x000411f8\x0003f1fc\x0003e1ff\x0003d1ff\x0003b9fc\x0003a9fe\x000391ff\x000381ff"
    U"\x000371fe\x000359ff\x000349fe\x000339ff\x000329ff\x000319ff\x000309fe"};
}

PTXACT_INLINE constexpr SpecialTable sqrt_table() {
  return {
    U"\x8000003f\x80ff023f\x81fc0fff\x82f734bf\x83f07b7f\x84e7eebf\x85dd987f\x86d182bf\x87c3b6bf\x88b43d7f\x89a31fff"
    U"\x8a9066bf\x8b7c19ff\x8c66413f\x8d4ee4bf\x8e360b7f\x8f1bbcff\x9000003f\x90e2dbbf\x91c4563f\x92a475ff\x9383413f"
    U"\x9460bdff\x953cf1ff\x9617e2ff\x96f1967f\x97ca11bf\x98a159bf\x997773ff\x9a4c64ff\x9b2031bf\x9bf2deff\x9cc470bf"
    U"\x9d94ec3f\x9e6454ff\x9f32afbf\xa000003f\xa0cc4abf\xa19792bf\xa261dc3f\xa32b2b3f\xa3f382ff\xa4bae6ff\xa5815abf"
    U"\xa646e1bf\xa70b7eff\xa7cf35ff\xa89209ff\xa953fd7f\xaa1513ff\xaad5503f\xab94b4ff\xac53457f\xad1103bf\xadcdf33f"
    U"\xae8a15ff\xaf456ebf\xb000003f\xb0b9ccbf\xb172d6bf\xb22b207f\xb2e2ac3f\xb3997cbf\xb44f93bf\xb504f37f\xb66d963f"
    U"\xb7d3753f\xb936a0ff\xba9728bf\xbbf51b3f\xbd5086bf\xbea9793f\xc000003f\xc154283f\xc2a5fdbf\xc3f58cff\xc542e17f"
    U"\xc68e063f\xc7d7063f\xc91dec3f\xca62c23f\xcba591bf\xcce664ff\xce2544ff\xcf623abf\xd09d4e7f\xd1d689bf\xd30df3bf"
    U"\xd44394ff\xd57774ff\xd6a99b7f\xd7da0fbf\xd908d8ff\xda35fe3f\xdb6185ff\xdc8b76ff\xddb3d77f\xdedaadff\xe000003f"
    U"\xe123d47f\xe246303f\xe367193f\xe486953f\xe5a4a8ff\xe6c15a3f\xe7dcae3f\xe8f6a93f\xea0f50bf\xeb26a93f\xec3cb77f"
    U"\xed517fbf\xee6506bf\xef7750bf\xf08861ff\xf1983e7f\xf2a6eabf\xf3b469ff\xf4c0c0bf\xf5cbf27f\xf6d602ff\xf7def5bf"
    U"\xf8e6cebf\xf9ed90ff\xfaf3403f\xfbf7dfbf\xfcfb727f\xfdfdfc3f\xfeff7fbf",
    U"\x0000ffff\x0000fe05\x0000fc16\x0000fa33\x0000f85a\x0000f68c\x0000f4c8\x0000f30d\x0000f15b\x0000efb3\x0000ee13"
    U"\x0000ec7b\x0000eaeb\x0000e964\x0000e7e3\x0000e66b\x0000e4f9\x0000e38e\x0000e22a\x0000e0cc\x0000df74\x0000de23"
    U"\x0000dcd7\x0000db91\x0000da51\x0000d916\x0000d7e0\x0000d6b0\x0000d584\x0000d45e\x0000d33c\x0000d21e\x0000d106"
    U"\x0000cff1\x0000cee1\x0000cdd5\x0000cccd\x0000cbc8\x0000cac8\x0000c9cc\x0000c8d2\x0000c7dd\x0000c6eb\x0000c5fd"
    U"\x0000c511\x0000c42a\x0000c345\x0000c263\x0000c185\x0000c0a9\x0000bfd0\x0000befa\x0000be26\x0000bd57\x0000bc88"
    U"\x0000bbbd\x0000baf5\x0000ba2e\x0000b96b\x0000b8a9\x0000b7ea\x0000b72e\x0000b673\x0000b5bb\x00016a08\x0001673c"
    U"\x00016482\x000161d6\x00015f3a\x00015cac\x00015a2c\x000157ba\x00015554\x000152fc\x000150b0\x00014e70\x00014c3a"
    U"\x00014a10\x000147f0\x000145dc\x000143d0\x000141d0\x00013fd8\x00013de8\x00013c02\x00013a26\x00013850\x00013684"
    U"\x000134be\x00013302\x0001314c\x00012f9e\x00012df6\x00012c54\x00012aba\x00012928\x0001279a\x00012612\x00012492"
    U"\x00012316\x000121a2\x00012032\x00011ec6\x00011d62\x00011c02\x00011aa6\x00011950\x000117fe\x000116b2\x0001156a"
    U"\x00011426\x000112e8\x000111ac\x00011076\x00010f44\x00010e14\x00010cea\x00010bc4\x00010aa0\x00010980\x00010866"
    U"\x0001074c\x00010638\x00010526\x00010418\x0001030e\x00010206\x00010102",
    U"\xfff819ff\xfff849fc\xfff879fe\xfff8a1ff\xfff8cdfe\xfff8f1fc\xfff915fe\xfff939fd\xfff961fd\xfff97dff\xfff9a1ff"
    U"\xfff9c5ff\xfff9e5fa\xfff9fdfe\xfffa21ff\xfffa39ff\xfffa55ff\xfffa6dfa\xfffa85fe\xfffaa1fc\xfffabdfe\xfffad1fe"
    U"\xfffaedff\xfffb05fd\xfffb15fe\xfffb2dfe\xfffb41e0\xfffb55fe\xfffb69fc\xfffb79fe\xfffb8dfe\xfffba1fe\xfffbadfe"
    U"\xfffbc1ff\xfffbd1fd\xfffbddff\xfffbedff\xfffc05fe\xfffc11f8\xfffc1dfe\xfffc31fe\xfffc39fe\xfffc49ff\xfffc51ff"
    U"\xfffc65ff\xfffc6dfe\xfffc79fd\xfffc89ff\xfffc8dff\xfffc9dff\xfffca9fc\xfffcb5fe\xfffcc5fe\xfffcc5ff\xfffcd9fc"
    U"\xfffce1ff\xfffce5fe\xfffcf9fe\xfffcf9fb\xfffd09ff\xfffd11fe\xfffd15fe\xfffd21ff\xfffd29ff\xfff4d9fc\xfff51dfe"
    U"\xfff551fe\xfff591fe\xfff5c5fe\xfff5fdfe\xfff639fc\xfff66dfe\xfff6a5fe\xfff6d1fc\xfff6fdfe\xfff725fe\xfff759fc"
    U"\xfff781f0\xfff7b5fe\xfff7d1fc\xfff801f0\xfff81dfe\xfff841f8\xfff871f8\xfff891fe\xfff8a9fe\xfff8d5fe\xfff8edfe"
    U"\xfff915fe\xfff925fe\xfff945fe\xfff95dfe\xfff97dfe\xfff9a1fc\xfff9bdfe\xfff9c5fe\xfff9e5fe\xfffa05fe\xfffa15fe"
    U"\xfffa31fe\xfffa39fa\xfffa51fe\xfffa71fe\xfffa7dfe\xfffa91fe\xfffaadfc\xfffac1f0\xfffad9fe\xfffae5fe\xfffaf5fa"
    U"\xfffb0dfe\xfffb11f8\xfffb2dfe\xfffb39fc\xfffb45fe\xfffb5dfe\xfffb69fe\xfffb6dfe\xfffb85fe\xfffb99fc\xfffb99fe"
    U"\xfffbb5fe\xfffbbdfe\xfffbcdfe\xfffbd9fc\xfffbe1fe\xfffbedfe\xfffbf5fc"};
}

PTXACT_INLINE constexpr SpecialTable sin_table() {
  return {
    U"\x00000000\x032429c0\x0647d900\x096a8f80\x0c8bd280\x0fab2680\x12c80f40\x15e21380\x18f8b740\x1c0b8200\x1f19f900"
    U"\x2223a480\x25280bc0\x2826b940\x2b1f3440\x2e110980\x30fbc540\x33def2c0\x36ba1fc0\x398cdd00\x3c56ba80\x3f174900"
    U"\x41ce1d80\x447acd80\x471cec00\x49b41500\x4c3fdf80\x4ebfe880\x5133cbc0\x539b2a40\x55f5a400\x5842dc80\x5a827940"
    U"\x5cb42080\x5ed77c80\x60ec37c0\x62f20100\x64e88980\x66cf8080\x68a69e40\x6a6d9800\x6c2429c0\x6dca0c80\x6f5f0240"
    U"\x70e2cb00\x72552c00\x73b5eb80\x7504d300\x7641af40\x776c4e80\x78848380\x798a23c0\x7a7d0580\x7b5d0440\x7c29fb40"
    U"\x7ce3cf00\x7d8a5f80\x7e1d9400\x7e9d5640\x7f0991c0\x7f623640\x7fa73740\x7fd88780\x7ff62180",
    U"\x00032448\x00032410\x00032350\x00032220\x00032068\x00031e40\x00031b98\x00031870\x000314d8\x000310c0\x00030c30"
    U"\x00030728\x000301a8\x0002fbb0\x0002f548\x0002ee68\x0002e710\x0002df48\x0002d710\x0002ce68\x0002c550\x0002bbd0"
    U"\x0002b1e0\x0002a780\x00029cc0\x00029190\x00028600\x00027a10\x00026db8\x00026108\x000253f0\x00024680\x000238b8"
    U"\x00022a98\x00021c20\x00020d58\x0001fe40\x0001eed0\x0001df20\x0001cf20\x0001bed8\x0001ae48\x00019d80\x00018c70"
    U"\x00017b28\x000169a0\x000157e0\x000145f0\x000133c8\x00012178\x00010ef8\x0000fc48\x0000e978\x0000d680\x0000c370"
    U"\x0000b038\x00009ce8\x00008980\x00007600\x00006278\x00004ed8\x00003b28\x00002778\x000013c0",
    U"\xffff2000\xfffd0000\xfffb4000\xfff92000\xfff77000\xfff55000\xfff37000\xfff1b000\xffefa000\xffedc000\xffebe000"
    U"\xffea0000\xffe83000\xffe66000\xffe47000\xffe2a000\xffe0f000\xffdf3000\xffdd7000\xffdbb000\xffda0000\xffd83000"
    U"\xffd68000\xffd50000\xffd35000\xffd1e000\xffd05000\xffcea000\xffcd4000\xffcb9000\xffca5000\xffc8f000\xffc78000"
    U"\xffc62000\xffc4e000\xffc39000\xffc24000\xffc14000\xffbff000\xffbed000\xffbdd000\xffbce000\xffbbb000\xffbad000"
    U"\xffb9d000\xffb90000\xffb84000\xffb76000\xffb6c000\xffb5f000\xffb54000\xffb4d000\xffb43000\xffb3c000\xffb32000"
    U"\xffb2c000\xffb26000\xffb21000\xffb1e000\xffb16000\xffb14000\xffb14000\xffb11000\xffb0f000"};
}

PTXACT_INLINE constexpr SpecialTable tanh_table() {
  return {
    U"\x00800000\x00ffff00\x01fff600\x03ffab00\x05fee100\x07fd5600\x0bf70600\x0feacd00\x13d6bb00\x17b8fe00\x1b8fd000"
    U"\x1f597800\x26bf2600\x2ddea000\x34ae5000\x3b269400\x46fd2800\x514cb400\x5a19c400\x617c2400\x67975c00\x6c94c400"
    U"\x709e5a00\x73dc1000\x7671e200\x787f1c00\x7a1e3e00\x7b655000\x7c666080\x7d300280\x7dcde680\x7e496880\x7ea9ea80"
    U"\x7ef54780\x7f301680\x7f5df700\x7f81bd00\x7f9da000\x7fb35c80\x7fc44c00\x7fd17e80\x7fdbc680\x7fe3c900\x7fea1800"
    U"\x7ff7f000\x7ffd0800\x7ffee800\x7fff9a00\x7fffda00\x7ffff200\x7ffffa00\x00000000\x00000000\x00000000\x00000000"
    U"\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000",
    U"\x00008000\x0000fffc\x0001ffe8\x0001ff88\x0001fee4\x0003fc30\x0003f740\x0003f050\x0003e790\x0003dd00\x0003d0a8"
    U"\x00078620\x00074540\x0006f9b8\x0006a598\x000c9730\x000b13e0\x00098970\x00080f30\x0006b450\x00058170\x000478d0"
    U"\x000399e8\x0002e130\x00024a40\x0001d010\x00016e20\x00012014\x0000e21c\x0000b124\x00008aa4\x00006c5c\x000054a6"
    U"\x00004212\x0000338e\x00002834\x00001f58\x0000186e\x0000130a\x00000ed6\x00000b8e\x00000900\x00000702\x00001498"
    U"\x00000798\x000002c8\x00000108\x00000060\x00000028\x00000010\x00000008\x00000000\x00000000\x00000000\x00000000"
    U"\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000",
    U"\xfffff800\xffffd000\xfffe6000\xfffd7000\xfffc9000\xffec2000\xffe44000\xffdd1000\xffd5c000\xffcea000\xffc85000"
    U"\xfefd6000\xfed28000\xfeb04000\xfe964000\xf9fb8000\xf9dc0000\xfa1a8000\xfa964000\xfb342000\xfbdc4000\xfc830000"
    U"\xfd1ba000\xfda2c000\xfe15c000\xfe770000\xfec66000\xff06d800\xff3b4800\xff655800\xff866000\xffa0c800\xffb56000"
    U"\xffc5a800\xffd26000\xffdc6800\xffe43800\xffea5800\xffef1800\xfff2d800\xfff5c800\xfff81000\xfff9d800\xffc94000"
    U"\xffebc000\xfff8c000\xfffd4000\xffff0000\xffff8000\xffffc000\xffffe000\x00000000\x00000000\x00000000\x00000000"
    U"\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000\x00000000"};
}

}  // namespace ptxact::detail
