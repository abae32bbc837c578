/* Stands in front of CUPTI, the library behind GPU profilers, and fails the calls that PyTorch makes. NVIDIA's own
   would fail too without the driver's private interface, but some releases recurse without end as they report that. */

enum { success = 0, invalid_parameter = 1, not_supported = 27 };

int cuptiGetResultString(int result, const char** text) {
  if (text == 0) return invalid_parameter;
  *text = result == success ? "CUPTI_SUCCESS" : "CUPTI_ERROR_NOT_SUPPORTED: ptxact does not emulate CUPTI";
  return success;
}

#define UNEMULATED(name) \
  int cupti##name(void) { return not_supported; }

UNEMULATED(ActivityDisable)
UNEMULATED(ActivityEnable)
UNEMULATED(ActivityEnableCudaEventDeviceTimestamps)
UNEMULATED(ActivityEnableDriverApi)
UNEMULATED(ActivityEnableRuntimeApi)
UNEMULATED(ActivityFlushAll)
UNEMULATED(ActivityGetNextRecord)
UNEMULATED(ActivityGetNumDroppedRecords)
UNEMULATED(ActivityPopExternalCorrelationId)
UNEMULATED(ActivityPushExternalCorrelationId)
UNEMULATED(ActivityRegisterCallbacks)
UNEMULATED(ActivityRegisterTimestampCallback)
UNEMULATED(ActivitySetAttribute)
UNEMULATED(EnableCallback)
UNEMULATED(EnableDomain)
UNEMULATED(Finalize)
UNEMULATED(GetCallbackName)
UNEMULATED(GetVersion)
UNEMULATED(Subscribe)
UNEMULATED(Unsubscribe)
