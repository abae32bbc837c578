/* Gives Icarus Verilog, which has no DPI-C, the one call that +isa_only needs:
   $ptxact_isa_excuse(form, chip, sources, source_bytes, observed), a Verilog string of 32 characters. */
#include <ptxact/ptxact.h>
#include <stdio.h>
#include <vpi_user.h>

enum { max_words = 5 * 1024 / 32, answer_bits = 8 * 32 };

/* The simulator reuses its buffer for each value. */
static s_vpi_value value_of(vpiHandle argument, int format) {
  s_vpi_value value = {.format = format};
  vpi_get_value(argument, &value);
  return value;
}

static void read_words(vpiHandle argument, uint32_t* words, int most) {
  const int count = (vpi_get(vpiSize, argument) + 31) / 32;
  const s_vpi_vecval* vector = value_of(argument, vpiVectorVal).value.vector;
  for (int i = 0; i < count && i < most; ++i) words[i] = (uint32_t)vector[i].aval;
}

static PLI_INT32 excuse(PLI_BYTE8* unused) {
  (void)unused;
  vpiHandle call = vpi_handle(vpiSysTfCall, NULL);
  vpiHandle arguments = vpi_iterate(vpiArgument, call);
  char form[129];
  char chip[129];
  uint32_t sources[max_words] = {0};
  uint32_t observed[2] = {0};
  snprintf(form, sizeof(form), "%s", value_of(vpi_scan(arguments), vpiStringVal).value.str);
  snprintf(chip, sizeof(chip), "%s", value_of(vpi_scan(arguments), vpiStringVal).value.str);
  read_words(vpi_scan(arguments), sources, max_words);
  const int source_bytes = value_of(vpi_scan(arguments), vpiIntVal).value.integer;
  read_words(vpi_scan(arguments), observed, 2);
  vpi_free_object(arguments);

  const char* caveat = ptxact_isa_excuse(form, chip, sources, source_bytes, (uint64_t)observed[1] << 32 | observed[0]);
  s_vpi_value answer = {.format = vpiStringVal, .value.str = (char*)caveat};
  vpi_put_value(call, &answer, NULL, vpiNoDelay);
  return 0;
}

static PLI_INT32 size_of_answer(PLI_BYTE8* unused) {
  (void)unused;
  return answer_bits;
}

static void register_function(void) {
  s_vpi_systf_data function = {.type = vpiSysFunc,
                               .sysfunctype = vpiSizedFunc,
                               .tfname = "$ptxact_isa_excuse",
                               .calltf = excuse,
                               .sizetf = size_of_answer};
  vpi_register_systf(&function);
}

void (*vlog_startup_routines[])(void) = {register_function, NULL};
