<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='abi_ULNA_BIND_ZERO_COPY' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_EXTERNAL_IS_DMA_BUF' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ARG_REDUCE' size='1027' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ASSERT' size='2825' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ASSIGN_VARIABLE' size='2822' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ATTENTION' size='515' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_BATCH_NORM' size='1032' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_BATCH_TO_SPACE' size='1295' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_BINARY' size='259' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_BITCAST' size='263' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_BROADCAST' size='1291' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CACHED_ATTENTION' size='517' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CALL_ONCE' size='2820' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CAST' size='262' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CHANNEL_SHUFFLE' size='1298' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CONCAT' size='1286' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CONV' size='770' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CONVERT' size='261' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CONV_TRANSPOSE' size='771' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CUMULATE' size='1028' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_CUSTOM' size='2823' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_DEPTH_TO_SPACE' size='1297' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_DETECTION_POST_PROCESS' size='2051' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_DETERMINANT' size='516' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_DFT' size='2306' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_FOREST' size='1547' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_GATHER' size='1538' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_GATHER_ELEMENTS' size='1540' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_GATHER_ND' size='1539' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_GRID_SAMPLE' size='2562' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_IF' size='2818' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_INTEGER_LSTM' size='1795' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_LOCAL_RESPONSE_NORM' size='1033' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_MAGNITUDE' size='2307' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_MATMUL' size='514' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_NONZERO' size='1544' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_NON_MAX_SUPPRESSION' size='2050' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_NORMALIZE' size='1031' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ONE_HOT' size='1543' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_PAD' size='1289' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_POOL' size='772' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_RANGE' size='1293' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_READ_FRAME' size='2564' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_READ_VARIABLE' size='2821' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_RECURRENT' size='1794' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_REDUCE' size='1026' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_RESCALE' size='264' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_RESHAPE' size='1282' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_RESIZE' size='773' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_REVERSE_SEQUENCE' size='1546' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ROI_ALIGN' size='2563' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_ROTATE' size='518' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SCATTER_ELEMENTS' size='1542' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SCATTER_ND' size='1541' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SEED' size='2824' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SELECT' size='260' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SHAPE' size='1292' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SLICE' size='1288' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SOFTMAX' size='1030' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SPACE_TO_BATCH' size='1294' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SPACE_TO_DEPTH' size='1296' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SPLIT' size='1287' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_SQUEEZE' size='1283' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_TILE' size='1290' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_TOP_K' size='1029' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_TRANSPOSE' size='1285' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_UNARY' size='258' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_UNIQUE' size='1545' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_UNSQUEEZE' size='1284' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OP_WHILE' size='2819' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OUTCOME_EQUAL' size='10' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OUTCOME_GREATER' size='6' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OUTCOME_LESS' size='4' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ULNA_OUTCOME_NAN' size='3' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_access' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_allocator' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_arg_reduce_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_attention_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_attr_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_attr_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_backend' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_backend_config' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_backend_flag' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_batch_norm_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_binary_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_binary_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_buffer_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_buffer_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_cached_attention_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_call' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_call_once_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_cell_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_channel_shuffle_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_clearing' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_color_space' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_comparison' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_concat_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_conv_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_coordinates' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_counterpart' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_cumulate_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_custom_op' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_depth_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_detect_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_detection' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_detection_post_process_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_detector_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_dft_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_dynamic_range' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_edge_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_edge_strategy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_ending' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_error' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_external' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_external_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_finding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_fit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_forest_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_forest_combination' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_frame_format' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_gate_coupling' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_gather_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_generator_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_generator_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_grid_border' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_grid_coordinates' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_grid_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_grid_sample_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_handle' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_host' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_if_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_integer_lstm_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_job_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_layer_report' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_layout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_limits' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_load_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_local_response_norm_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_log_level' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_masking' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_matmul_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_memory_domain' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_memory_report' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_metadata' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_model_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_nan_rank' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_node' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_node_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_non_max_suppression_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_normalize_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_normalize_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_one_hot_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_opencl_tuner' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_option' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_packing' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_pad_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_pad_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_padding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_pin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_pixel_conversion' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_placement' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_plan_block' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_planner' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_pool_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_pool_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_precision' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_profile_event' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_quant' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_quantize_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_quantize_report' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_queue_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_read_frame_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_rectangle' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_recurrent_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_recurrent_slot' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_reduce_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_reduce_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_rescale_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_reshape_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_resize_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_resize_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_reverse_sequence_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_roi_align_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_rotate_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_rounding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_runtime_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_sampling' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_save_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_scatter_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_scatter_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_session_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_slice_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_softmax_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_status' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_step_call' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_step_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_step_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_strides' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_tensor' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_tensor_desc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_thread_pool_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_tolerance' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_top_k_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_transfer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_type' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_unary_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_unary_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_unique_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_use' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_value' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_variable_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_variable_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_verdict' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_verify_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_walk' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_weight_axes' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_weight_layout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_while_attrs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_window' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_window_axis' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_type_ulna_window_geometry' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_describe' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_import' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_map' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_unmap' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_view' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_buffer_write' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_fit_picture' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_format_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_format_operator' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_cancel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_condition' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_describe' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_feed' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_next' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_save' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_session' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_generator_truncate' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_accept_pixels' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_constant' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_metadata' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_node' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_signature' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_subgraph' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_tensor' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_add_variable' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_compile' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_detector_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_find_counterpart' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_first_node' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_format' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_input_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_load_memory' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_metadata' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_output_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_output_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_quantize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_read_class_names' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_save' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_set_input_hint' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_set_input_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_subgraph' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_subgraph_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_tensor' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_tensor_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_unpack_files' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_variable_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_write' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_graph_write_dot' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_is_interrupted' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_job_cancel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_job_is_done' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_job_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_job_wait' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_edge' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_edge_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_graph' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_measure_peak' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_open_memory' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_signature_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_signature_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_step_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_step_of' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_model_why_no_generator' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_op_at' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_op_attr' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_op_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_plan_validate' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_planner_compact' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_planner_without_reuse' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_plugin_entry' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_precision_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_queue_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_queue_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_queue_submit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_backend_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_backend_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_backend_path' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_describe_backend' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_register_backend' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_register_op' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_runtime_skipped_plugin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_arena_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_bind_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_bind_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_cancel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_copy_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_declared_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_find_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_find_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_graph' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_input_alias' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_input_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_output' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_output_alias' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_output_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_prepare' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_read_detections' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_report_memory' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_reset' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_reset_variable' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_resize_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_select_signature' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_arena' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_cancel_fn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_observer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_planner' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_profiler' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_set_timeout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_tensor_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_thread_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_trim' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_verify' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_visit_plan' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_why_input_copied' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_session_why_output_copied' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_shape_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_status_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_thread_pool_create' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_thread_pool_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_type_bits' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_type_bytes' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_type_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_type_tolerance' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_value_compare' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_value_get' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_value_set' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_ulna_version' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='probe.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8208' id='7948097e'>
      <subrange length='1026' type-id='f0981eeb' id='89ff6b56'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8216' id='7545c49b'>
      <subrange length='1027' type-id='f0981eeb' id='c5fd8b33'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8224' id='752e6b4c'>
      <subrange length='1028' type-id='f0981eeb' id='860e6f94'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8232' id='792c3301'>
      <subrange length='1029' type-id='f0981eeb' id='ca0c9c09'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8240' id='48ab0def'>
      <subrange length='1030' type-id='f0981eeb' id='596402c7'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8248' id='4cad52d2'>
      <subrange length='1031' type-id='f0981eeb' id='5d6647aa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8256' id='0cb0bfa9'>
      <subrange length='1032' type-id='f0981eeb' id='1d682181'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8264' id='48b35cb4'>
      <subrange length='1033' type-id='f0981eeb' id='196a59cc'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='80' id='f0110942'>
      <subrange length='10' type-id='f0981eeb' id='487da03a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10256' id='0bbe7f52'>
      <subrange length='1282' type-id='f0981eeb' id='77d882da'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10264' id='07bc3a6f'>
      <subrange length='1283' type-id='f0981eeb' id='33d5d937'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10272' id='07cd8390'>
      <subrange length='1284' type-id='f0981eeb' id='33e72258'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10280' id='cbcae685'>
      <subrange length='1285' type-id='f0981eeb' id='37e4ea0d'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10288' id='cbc8a7ee'>
      <subrange length='1286' type-id='f0981eeb' id='77e17d36'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10296' id='07c6c7cb'>
      <subrange length='1287' type-id='f0981eeb' id='33ded393'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10304' id='c7b09cbc'>
      <subrange length='1288' type-id='f0981eeb' id='73f08174'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10312' id='0bad3631'>
      <subrange length='1289' type-id='f0981eeb' id='37ede469'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10320' id='59efa61f'>
      <subrange length='1290' type-id='f0981eeb' id='c60816a7'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10328' id='9df24fc2'>
      <subrange length='1291' type-id='f0981eeb' id='ca0a5b8a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10336' id='9df48e59'>
      <subrange length='1292' type-id='f0981eeb' id='0a0cfee1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10344' id='59f661e4'>
      <subrange length='1293' type-id='f0981eeb' id='060f372c'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10352' id='99f9053b'>
      <subrange length='1294' type-id='f0981eeb' id='c612a403'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10360' id='9dfb4a1e'>
      <subrange length='1295' type-id='f0981eeb' id='ca14e8e6'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10368' id='5dfeb6f5'>
      <subrange length='1296' type-id='f0981eeb' id='0a178c3d'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10376' id='5a00ef40'>
      <subrange length='1297' type-id='f0981eeb' id='c6195fc8'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='10384' id='59dc1e67'>
      <subrange length='1298' type-id='f0981eeb' id='c61b9e5f'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12304' id='07be8b5e'>
      <subrange length='1538' type-id='f0981eeb' id='42b8bf86'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12312' id='03bc467b'>
      <subrange length='1539' type-id='f0981eeb' id='3eb67aa3'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12320' id='c95b49a7'>
      <subrange length='1540' type-id='f0981eeb' id='447e84ff'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12328' id='cd5d8e8a'>
      <subrange length='1541' type-id='f0981eeb' id='08806522'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12336' id='0d6031e1'>
      <subrange length='1542' type-id='f0981eeb' id='0882a3b9'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12344' id='09626a2c'>
      <subrange length='1543' type-id='f0981eeb' id='448540c4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12352' id='c965d703'>
      <subrange length='1544' type-id='f0981eeb' id='0488ad9b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12360' id='cd681be6'>
      <subrange length='1545' type-id='f0981eeb' id='088af27e'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12368' id='0d6abf3d'>
      <subrange length='1546' type-id='f0981eeb' id='488d95d5'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='12376' id='c96c92c8'>
      <subrange length='1547' type-id='f0981eeb' id='448fce20'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='14352' id='35a441ee'>
      <subrange length='1794' type-id='f0981eeb' id='e1bd1736'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='14360' id='71a261cb'>
      <subrange length='1795' type-id='f0981eeb' id='9dba6d93'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='16352' id='01c9a98f'>
      <subrange length='2044' type-id='f0981eeb' id='a513c527'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='16400' id='6e6b80c0'>
      <subrange length='2050' type-id='f0981eeb' id='12f2d0d8'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='16408' id='72694875'>
      <subrange length='2051' type-id='f0981eeb' id='16f0988d'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='18448' id='5d4a34de'>
      <subrange length='2306' type-id='f0981eeb' id='245bb7d6'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='18456' id='5947effb'>
      <subrange length='2307' type-id='f0981eeb' id='6059d7b3'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='20496' id='cb2282e2'>
      <subrange length='2562' type-id='f0981eeb' id='1234cf5a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='20504' id='071f0fbf'>
      <subrange length='2563' type-id='f0981eeb' id='ce3225b7'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='20512' id='073058e0'>
      <subrange length='2564' type-id='f0981eeb' id='ce436ed8'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2064' id='0d5bc278'>
      <subrange length='258' type-id='f0981eeb' id='330845f0'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2072' id='11598a2d'>
      <subrange length='259' type-id='f0981eeb' id='7704df65'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2080' id='7ef5aff1'>
      <subrange length='260' type-id='f0981eeb' id='e38ae019'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2088' id='3af7837c'>
      <subrange length='261' type-id='f0981eeb' id='9f8e46a4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2096' id='3af0c7b7'>
      <subrange length='262' type-id='f0981eeb' id='9f85f7df'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2104' id='7ef3715a'>
      <subrange length='263' type-id='f0981eeb' id='e388a182'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='2112' id='3effd88d'>
      <subrange length='264' type-id='f0981eeb' id='a39508b5'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22544' id='efe64ccc'>
      <subrange length='2818' type-id='f0981eeb' id='f7369844'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22552' id='f3e41481'>
      <subrange length='2819' type-id='f0981eeb' id='bb33fb39'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22560' id='a0918965'>
      <subrange length='2820' type-id='f0981eeb' id='67ba60ad'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22568' id='5c94eff0'>
      <subrange length='2821' type-id='f0981eeb' id='63bc98f8'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22576' id='5c8ca12b'>
      <subrange length='2822' type-id='f0981eeb' id='63b5dd33'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22584' id='a08f4ace'>
      <subrange length='2823' type-id='f0981eeb' id='27b7bd56'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22592' id='a0888f09'>
      <subrange length='2824' type-id='f0981eeb' id='27b10191'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='22600' id='5c8a6294'>
      <subrange length='2825' type-id='f0981eeb' id='63b39e9c'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='24' id='4df9d64a'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='32' id='8e0573fd'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4112' id='97833eff'>
      <subrange length='514' type-id='f0981eeb' id='fd0784c7'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4120' id='5b851f22'>
      <subrange length='515' type-id='f0981eeb' id='0109c9aa'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4128' id='5b875db9'>
      <subrange length='516' type-id='f0981eeb' id='c10ba381'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4136' id='9789fac4'>
      <subrange length='517' type-id='f0981eeb' id='bd0ddbcc'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4144' id='9778b1a3'>
      <subrange length='518' type-id='f0981eeb' id='bd25351b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='48' id='4a008bc3'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='6160' id='b857731f'>
      <subrange length='770' type-id='f0981eeb' id='34fd8f47'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='6168' id='fc5a1cc2'>
      <subrange length='771' type-id='f0981eeb' id='38ffd42a'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='6176' id='fc5c5b59'>
      <subrange length='772' type-id='f0981eeb' id='f901ae01'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='6184' id='b85e2ee4'>
      <subrange length='773' type-id='f0981eeb' id='f503e64c'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='ulna_access' id='779f2947'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_READ' value='1'/>
      <enumerator name='ULNA_WRITE' value='2'/>
      <enumerator name='ULNA_READ_WRITE' value='3'/>
    </enum-decl>
    <enum-decl name='ulna_attr_kind' id='436d5561'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_ATTR_INT' value='0'/>
      <enumerator name='ULNA_ATTR_FLOAT' value='1'/>
      <enumerator name='ULNA_ATTR_BOOL' value='2'/>
      <enumerator name='ULNA_ATTR_ENUM' value='3'/>
      <enumerator name='ULNA_ATTR_SUBGRAPH' value='4'/>
      <enumerator name='ULNA_ATTR_VARIABLE' value='5'/>
    </enum-decl>
    <enum-decl name='ulna_backend_flag' id='878a8c5e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_BACKEND_LETS_CONSTANTS_MOVE' value='1'/>
      <enumerator name='ULNA_BACKEND_KNOWS_ATTENTION_MASKS' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_binary_kind' id='f4880623'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_BINARY_ADD' value='0'/>
      <enumerator name='ULNA_BINARY_SUB' value='1'/>
      <enumerator name='ULNA_BINARY_MUL' value='2'/>
      <enumerator name='ULNA_BINARY_DIV' value='3'/>
      <enumerator name='ULNA_BINARY_FLOOR_DIV' value='4'/>
      <enumerator name='ULNA_BINARY_MOD' value='5'/>
      <enumerator name='ULNA_BINARY_REM' value='6'/>
      <enumerator name='ULNA_BINARY_POW' value='7'/>
      <enumerator name='ULNA_BINARY_MIN' value='8'/>
      <enumerator name='ULNA_BINARY_MAX' value='9'/>
      <enumerator name='ULNA_BINARY_SQUARED_DIFFERENCE' value='10'/>
      <enumerator name='ULNA_BINARY_PRELU' value='11'/>
      <enumerator name='ULNA_BINARY_ATAN2' value='12'/>
      <enumerator name='ULNA_BINARY_AND' value='13'/>
      <enumerator name='ULNA_BINARY_OR' value='14'/>
      <enumerator name='ULNA_BINARY_XOR' value='15'/>
      <enumerator name='ULNA_BINARY_SHIFT_LEFT' value='16'/>
      <enumerator name='ULNA_BINARY_SHIFT_RIGHT' value='17'/>
      <enumerator name='ULNA_BINARY_EQUAL' value='18'/>
      <enumerator name='ULNA_BINARY_NOT_EQUAL' value='19'/>
      <enumerator name='ULNA_BINARY_LESS' value='20'/>
      <enumerator name='ULNA_BINARY_LESS_EQUAL' value='21'/>
      <enumerator name='ULNA_BINARY_GREATER' value='22'/>
      <enumerator name='ULNA_BINARY_GREATER_EQUAL' value='23'/>
    </enum-decl>
    <enum-decl name='ulna_cell_kind' id='b490a98c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_CELL_RNN' value='0'/>
      <enumerator name='ULNA_CELL_GRU' value='1'/>
      <enumerator name='ULNA_CELL_LSTM' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_clearing' id='e06e2382'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_CLEARING_NONE' value='0'/>
      <enumerator name='ULNA_CLEARING_NAN' value='1'/>
      <enumerator name='ULNA_CLEARING_HIDDEN' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_color_space' id='137a0769'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_BT601' value='0'/>
      <enumerator name='ULNA_BT709' value='1'/>
      <enumerator name='ULNA_BT601_FULL' value='2'/>
      <enumerator name='ULNA_BT709_FULL' value='3'/>
    </enum-decl>
    <enum-decl name='ulna_coordinates' id='4d19aeb4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_COORDINATES_HALF_PIXEL' value='0'/>
      <enumerator name='ULNA_COORDINATES_ASYMMETRIC' value='1'/>
      <enumerator name='ULNA_COORDINATES_ALIGN_CORNERS' value='2'/>
      <enumerator name='ULNA_COORDINATES_PYTORCH_HALF_PIXEL' value='3'/>
      <enumerator name='ULNA_COORDINATES_HALF_PIXEL_SYMMETRIC' value='4'/>
      <enumerator name='ULNA_COORDINATES_PIXEL_CENTER' value='5'/>
      <enumerator name='ULNA_COORDINATES_CROP' value='6'/>
    </enum-decl>
    <enum-decl name='ulna_detector_kind' id='2f225686'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_DETECTOR_NONE' value='0'/>
      <enumerator name='ULNA_DETECTOR_SSD' value='1'/>
      <enumerator name='ULNA_DETECTOR_YOLO' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_dynamic_range' id='3a41a09c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_DYNAMIC_NONE' value='0'/>
      <enumerator name='ULNA_DYNAMIC_ROWS' value='1'/>
      <enumerator name='ULNA_DYNAMIC_ROWS_SYMMETRIC' value='2'/>
      <enumerator name='ULNA_DYNAMIC_TENSOR' value='3'/>
      <enumerator name='ULNA_DYNAMIC_BLOCKS' value='4'/>
    </enum-decl>
    <enum-decl name='ulna_edge_strategy' id='0cef946c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_EDGE_DIRECT' value='0'/>
      <enumerator name='ULNA_EDGE_IMPORTED' value='1'/>
      <enumerator name='ULNA_EDGE_COPIED' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_ending' id='afb32132'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_NOT_ENDED' value='0'/>
      <enumerator name='ULNA_ENDED_BY_STOP_TOKEN' value='1'/>
      <enumerator name='ULNA_ENDED_BY_MAX_TOKENS' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_external_kind' id='84ee3cc1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_EXTERNAL_POINTER' value='0'/>
      <enumerator name='ULNA_EXTERNAL_FD' value='1'/>
      <enumerator name='ULNA_EXTERNAL_HANDLE' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_fit' id='bba4c208'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_FIT_NONE' value='0'/>
      <enumerator name='ULNA_FIT_STRETCH' value='1'/>
      <enumerator name='ULNA_FIT_CROP' value='2'/>
      <enumerator name='ULNA_FIT_LETTERBOX' value='3'/>
    </enum-decl>
    <enum-decl name='ulna_forest_combination' id='a460b114'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_FOREST_SUM' value='0'/>
      <enumerator name='ULNA_FOREST_MIN' value='1'/>
      <enumerator name='ULNA_FOREST_MAX' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_frame_format' id='4a30b318'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_FRAME_PACKED' value='0'/>
      <enumerator name='ULNA_FRAME_NV12' value='1'/>
      <enumerator name='ULNA_FRAME_NV21' value='2'/>
      <enumerator name='ULNA_FRAME_I420' value='3'/>
      <enumerator name='ULNA_FRAME_YUYV' value='4'/>
    </enum-decl>
    <enum-decl name='ulna_gate_coupling' id='3c91238c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_GATES_SEPARATE' value='0'/>
      <enumerator name='ULNA_GATES_INPUT_FROM_FORGET' value='1'/>
      <enumerator name='ULNA_GATES_FORGET_FROM_INPUT' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_grid_border' id='5d41fc9c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_BORDER_ZEROS' value='0'/>
      <enumerator name='ULNA_BORDER_EDGE' value='1'/>
      <enumerator name='ULNA_BORDER_REFLECT' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_grid_coordinates' id='5963a839'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_GRID_EDGES' value='0'/>
      <enumerator name='ULNA_GRID_CORNERS' value='1'/>
      <enumerator name='ULNA_GRID_PIXELS' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_grid_mode' id='f5d13335'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_GRID_LINEAR' value='0'/>
      <enumerator name='ULNA_GRID_NEAREST' value='1'/>
      <enumerator name='ULNA_GRID_CUBIC' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_layout' id='57745da3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_CHANNELS_LAST' value='0'/>
      <enumerator name='ULNA_CHANNELS_FIRST' value='1'/>
    </enum-decl>
    <enum-decl name='ulna_log_level' id='ec5e4dcc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_LOG_DEBUG' value='0'/>
      <enumerator name='ULNA_LOG_INFO' value='1'/>
      <enumerator name='ULNA_LOG_WARNING' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_masking' id='be5e7bcb'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_MASKING_OMIT' value='0'/>
      <enumerator name='ULNA_MASKING_ADD' value='1'/>
      <enumerator name='ULNA_MASKING_REPLACE' value='2'/>
      <enumerator name='ULNA_MASKING_REPLACE_BIASED' value='3'/>
    </enum-decl>
    <enum-decl name='ulna_nan_rank' id='a1135951'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_NAN_LARGEST' value='0'/>
      <enumerator name='ULNA_NAN_SKIPPED' value='1'/>
      <enumerator name='ULNA_NAN_ONLY_FIRST' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_normalize_kind' id='e846b37b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_NORMALIZE_STANDARD' value='0'/>
      <enumerator name='ULNA_NORMALIZE_RMS' value='1'/>
      <enumerator name='ULNA_NORMALIZE_L2' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_pad_mode' id='ba504c2c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_PAD_CONSTANT' value='0'/>
      <enumerator name='ULNA_PAD_REFLECT' value='1'/>
      <enumerator name='ULNA_PAD_SYMMETRIC' value='2'/>
      <enumerator name='ULNA_PAD_EDGE' value='3'/>
      <enumerator name='ULNA_PAD_WRAP' value='4'/>
    </enum-decl>
    <enum-decl name='ulna_padding' id='7130b312'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_PADDING_EXPLICIT' value='0'/>
      <enumerator name='ULNA_PADDING_SAME' value='1'/>
      <enumerator name='ULNA_PADDING_SAME_LOWER' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_pool_kind' id='585d8192'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_POOL_MAX' value='0'/>
      <enumerator name='ULNA_POOL_AVERAGE' value='1'/>
      <enumerator name='ULNA_POOL_L2' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_precision' id='2cb1581b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_PRECISION_FLOAT' value='0'/>
      <enumerator name='ULNA_PRECISION_INT16' value='1'/>
      <enumerator name='ULNA_PRECISION_BLOCKS_8' value='2'/>
      <enumerator name='ULNA_PRECISION_DYNAMIC' value='3'/>
      <enumerator name='ULNA_PRECISION_INT8' value='4'/>
      <enumerator name='ULNA_PRECISION_BLOCKS_4' value='5'/>
    </enum-decl>
    <enum-decl name='ulna_recurrent_slot' id='88fa0b16'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_RECURRENT_X' value='0'/>
      <enumerator name='ULNA_RECURRENT_WEIGHTS' value='1'/>
      <enumerator name='ULNA_RECURRENT_RECURRENT_WEIGHTS' value='2'/>
      <enumerator name='ULNA_RECURRENT_BIAS' value='3'/>
      <enumerator name='ULNA_RECURRENT_HIDDEN' value='4'/>
      <enumerator name='ULNA_RECURRENT_CELL' value='5'/>
      <enumerator name='ULNA_RECURRENT_LENGTHS' value='6'/>
      <enumerator name='ULNA_RECURRENT_PEEPHOLES' value='7'/>
      <enumerator name='ULNA_RECURRENT_NORM_SCALES' value='8'/>
      <enumerator name='ULNA_RECURRENT_PROJECTION' value='9'/>
      <enumerator name='ULNA_RECURRENT_PROJECTION_BIAS' value='10'/>
    </enum-decl>
    <enum-decl name='ulna_reduce_kind' id='509fb0de'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_REDUCE_SUM' value='0'/>
      <enumerator name='ULNA_REDUCE_MEAN' value='1'/>
      <enumerator name='ULNA_REDUCE_MAX' value='2'/>
      <enumerator name='ULNA_REDUCE_MIN' value='3'/>
      <enumerator name='ULNA_REDUCE_PRODUCT' value='4'/>
    </enum-decl>
    <enum-decl name='ulna_resize_mode' id='fd10e9a5'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_RESIZE_NEAREST' value='0'/>
      <enumerator name='ULNA_RESIZE_LINEAR' value='1'/>
      <enumerator name='ULNA_RESIZE_CUBIC' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_rounding' id='68c84501'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_ROUND_FLOOR' value='0'/>
      <enumerator name='ULNA_ROUND_CEIL' value='1'/>
      <enumerator name='ULNA_ROUND_HALF_DOWN' value='2'/>
      <enumerator name='ULNA_ROUND_HALF_UP' value='3'/>
    </enum-decl>
    <enum-decl name='ulna_scatter_kind' id='076877a0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_SCATTER_REPLACE' value='0'/>
      <enumerator name='ULNA_SCATTER_ADD' value='1'/>
      <enumerator name='ULNA_SCATTER_SUB' value='2'/>
      <enumerator name='ULNA_SCATTER_MUL' value='3'/>
      <enumerator name='ULNA_SCATTER_MAX' value='4'/>
      <enumerator name='ULNA_SCATTER_MIN' value='5'/>
    </enum-decl>
    <enum-decl name='ulna_status' id='acd7af3b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_OK' value='0'/>
      <enumerator name='ULNA_ERROR_ARGUMENT' value='1'/>
      <enumerator name='ULNA_ERROR_IO' value='2'/>
      <enumerator name='ULNA_ERROR_INVALID' value='3'/>
      <enumerator name='ULNA_ERROR_UNSUPPORTED' value='4'/>
      <enumerator name='ULNA_ERROR_MEMORY' value='5'/>
      <enumerator name='ULNA_ERROR_LIMIT' value='6'/>
      <enumerator name='ULNA_ERROR_BACKEND' value='7'/>
      <enumerator name='ULNA_ERROR_CANCELLED' value='8'/>
      <enumerator name='ULNA_ERROR_DEADLINE' value='9'/>
    </enum-decl>
    <enum-decl name='ulna_type' id='853d46f1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_TYPE_UNKNOWN' value='0'/>
      <enumerator name='ULNA_FLOAT32' value='1'/>
      <enumerator name='ULNA_FLOAT16' value='2'/>
      <enumerator name='ULNA_BFLOAT16' value='3'/>
      <enumerator name='ULNA_FLOAT64' value='4'/>
      <enumerator name='ULNA_INT4' value='5'/>
      <enumerator name='ULNA_UINT4' value='6'/>
      <enumerator name='ULNA_INT8' value='7'/>
      <enumerator name='ULNA_UINT8' value='8'/>
      <enumerator name='ULNA_INT16' value='9'/>
      <enumerator name='ULNA_UINT16' value='10'/>
      <enumerator name='ULNA_INT32' value='11'/>
      <enumerator name='ULNA_UINT32' value='12'/>
      <enumerator name='ULNA_INT64' value='13'/>
      <enumerator name='ULNA_UINT64' value='14'/>
      <enumerator name='ULNA_BOOL' value='15'/>
      <enumerator name='ULNA_COMPLEX64' value='16'/>
      <enumerator name='ULNA_Q4_0' value='17'/>
      <enumerator name='ULNA_Q4_1' value='18'/>
      <enumerator name='ULNA_Q5_0' value='19'/>
      <enumerator name='ULNA_Q5_1' value='20'/>
      <enumerator name='ULNA_Q8_0' value='21'/>
      <enumerator name='ULNA_Q2_K' value='22'/>
      <enumerator name='ULNA_Q3_K' value='23'/>
      <enumerator name='ULNA_Q4_K' value='24'/>
      <enumerator name='ULNA_Q5_K' value='25'/>
      <enumerator name='ULNA_Q6_K' value='26'/>
      <enumerator name='ULNA_IQ4_NL' value='27'/>
    </enum-decl>
    <enum-decl name='ulna_unary_kind' id='f349bac7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_UNARY_CLAMP' value='0'/>
      <enumerator name='ULNA_UNARY_LINEAR' value='1'/>
      <enumerator name='ULNA_UNARY_ABS' value='2'/>
      <enumerator name='ULNA_UNARY_NEG' value='3'/>
      <enumerator name='ULNA_UNARY_SIGN' value='4'/>
      <enumerator name='ULNA_UNARY_SQUARE' value='5'/>
      <enumerator name='ULNA_UNARY_SQRT' value='6'/>
      <enumerator name='ULNA_UNARY_RSQRT' value='7'/>
      <enumerator name='ULNA_UNARY_RECIPROCAL' value='8'/>
      <enumerator name='ULNA_UNARY_EXP' value='9'/>
      <enumerator name='ULNA_UNARY_LOG' value='10'/>
      <enumerator name='ULNA_UNARY_ERF' value='11'/>
      <enumerator name='ULNA_UNARY_FLOOR' value='12'/>
      <enumerator name='ULNA_UNARY_CEIL' value='13'/>
      <enumerator name='ULNA_UNARY_ROUND' value='14'/>
      <enumerator name='ULNA_UNARY_SIN' value='15'/>
      <enumerator name='ULNA_UNARY_COS' value='16'/>
      <enumerator name='ULNA_UNARY_TAN' value='17'/>
      <enumerator name='ULNA_UNARY_ASIN' value='18'/>
      <enumerator name='ULNA_UNARY_ACOS' value='19'/>
      <enumerator name='ULNA_UNARY_ATAN' value='20'/>
      <enumerator name='ULNA_UNARY_SINH' value='21'/>
      <enumerator name='ULNA_UNARY_COSH' value='22'/>
      <enumerator name='ULNA_UNARY_TANH' value='23'/>
      <enumerator name='ULNA_UNARY_ASINH' value='24'/>
      <enumerator name='ULNA_UNARY_ACOSH' value='25'/>
      <enumerator name='ULNA_UNARY_ATANH' value='26'/>
      <enumerator name='ULNA_UNARY_SIGMOID' value='27'/>
      <enumerator name='ULNA_UNARY_HARD_SIGMOID' value='28'/>
      <enumerator name='ULNA_UNARY_HARD_SWISH' value='29'/>
      <enumerator name='ULNA_UNARY_SILU' value='30'/>
      <enumerator name='ULNA_UNARY_GELU' value='31'/>
      <enumerator name='ULNA_UNARY_GELU_TANH' value='32'/>
      <enumerator name='ULNA_UNARY_LEAKY_RELU' value='33'/>
      <enumerator name='ULNA_UNARY_ELU' value='34'/>
      <enumerator name='ULNA_UNARY_SOFTPLUS' value='35'/>
      <enumerator name='ULNA_UNARY_SOFTSIGN' value='36'/>
      <enumerator name='ULNA_UNARY_NOT' value='37'/>
      <enumerator name='ULNA_UNARY_IS_NAN' value='38'/>
    </enum-decl>
    <enum-decl name='ulna_variable_kind' id='5dffa25c'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_VARIABLE_PLAIN' value='0'/>
      <enumerator name='ULNA_VARIABLE_LASTING' value='1'/>
      <enumerator name='ULNA_VARIABLE_SEEDED' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_verdict' id='f2aa78e2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_VERDICT_AGREES' value='0'/>
      <enumerator name='ULNA_VERDICT_ILL_CONDITIONED' value='1'/>
      <enumerator name='ULNA_VERDICT_WRONG' value='2'/>
    </enum-decl>
    <enum-decl name='ulna_weight_layout' id='43f2f530'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='ULNA_WEIGHTS_OHWI' value='0'/>
      <enumerator name='ULNA_WEIGHTS_OIHW' value='1'/>
      <enumerator name='ULNA_WEIGHTS_HWIO' value='2'/>
      <enumerator name='ULNA_WEIGHTS_IHWO' value='3'/>
      <enumerator name='ULNA_WEIGHTS_IOHW' value='4'/>
      <enumerator name='ULNA_WEIGHTS_HWOI' value='5'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <array-type-def dimensions='1' type-id='a6c45d85' size-in-bits='128' id='87305fb5'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='64' id='e46d7c38'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='96' id='e86b43ed'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='3ff5601b' size-in-bits='128' id='a85e133a'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='192' id='e9ef7fc0'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='512' id='e9d3a943'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='ulna_allocator' size-in-bits='192' is-struct='yes' visibility='default' id='f8551be7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='allocate' type-id='71b26e6e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='release' type-id='1f6ac5aa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_arg_reduce_attrs' size-in-bits='128' is-struct='yes' visibility='default' id='648fd39a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='smallest' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='keep_dims' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='last_index' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='nan_rank' type-id='7a212715' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_attention_attrs' size-in-bits='448' is-struct='yes' visibility='default' id='639eeedf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='scale' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='tokens_first' type-id='a85e133a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='softcap' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='causal' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='window' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='window_ahead' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='bottom_right' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='masking' type-id='7a2e8aaf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='fill' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='clearing' type-id='e1be1156' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='broadcasts' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_attr_info' size-in-bits='256' is-struct='yes' visibility='default' id='78dd5aa6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='69a73b55' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='offset' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='choices' type-id='13956559' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_backend' size-in-bits='768' is-struct='yes' visibility='default' id='bf010ed2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='describe' type-id='8d1f1645' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='create' type-id='b2aa62f6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='destroy' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='supports' type-id='3914ca75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='compile' type-id='1117d992' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='measure_peak' type-id='e1b7525b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='domain' type-id='74ef9ac6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='lacks_halves' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='least_float16_count' type-id='c60c7b25' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_backend_config' size-in-bits='384' is-struct='yes' visibility='default' id='489a5455'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='host' type-id='57ac6697' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='options' type-id='26095392' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='option_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='fast_math' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='handles' type-id='80606903' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='handle_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_batch_norm_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='f5cfe8a2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='epsilon' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_binary_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='4ebd7d18'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='9f584d4f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_buffer_desc' size-in-bits='960' is-struct='yes' visibility='default' id='b86077a0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='e81506ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='runtime' type-id='dab04c8c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='model' type-id='279f13bb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_buffer_info' size-in-bits='1408' is-struct='yes' visibility='default' id='45117e85'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shape' type-id='e81506ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='strides' type-id='e9d3a943' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='is_dense' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1224'>
        <var-decl name='is_read_only' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='handle' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_cached_attention_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='88b678d6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='cache' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='scale' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='softcap' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_call' size-in-bits='704' is-struct='yes' visibility='default' id='42eea372'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='node' type-id='fe7cde9d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='attrs' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inputs' type-id='562089d3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='outputs' type-id='d499aaaa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='scratch_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='scratch' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='error' type-id='9a61f5ce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='interruption' type-id='f273d45c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='kv_cache' type-id='7467a2bc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_call_once_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='49d8d179'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='graph' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_channel_shuffle_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='a5dc1a84'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='groups' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_comparison' size-in-bits='512' is-struct='yes' visibility='default' id='27caee0f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='agrees' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='actual' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='expected' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='difference' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='allowed' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='lsb' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_concat_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='062ee815'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_conv_attrs' size-in-bits='608' is-struct='yes' visibility='default' id='181b79af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='window' type-id='05819d75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='weight_layout' type-id='255a06c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='groups' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='dynamic_range' type-id='667a38d0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='output_padding' type-id='e86b43ed' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_counterpart' size-in-bits='192' is-struct='yes' visibility='default' id='8251f1f7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='tensor' type-id='0dbf1c22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='order' type-id='13339fda' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='is_reshaped' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_cumulate_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='f4ea15ab'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='product' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='exclusive' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reverse' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_custom_op' size-in-bits='384' is-struct='yes' visibility='default' id='c7ac3a59'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='infer' type-id='a75f1f97' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='run' type-id='a75f1f97' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='shape_operands' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_depth_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='847d2d68'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='block_size' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='channel_major' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_detect_options' size-in-bits='256' is-struct='yes' visibility='default' id='3b79d9ec'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='width' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='height' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='fit' type-id='f5c36fd4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='min_score' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='max_overlap' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='class_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_detection' size-in-bits='192' is-struct='yes' visibility='default' id='e099b8c9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='class_index' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='score' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='left' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='top' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='right' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='bottom' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_detection_post_process_attrs' size-in-bits='352' is-struct='yes' visibility='default' id='3d261ddd'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='class_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='max_detections' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='classes_per_detection' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='per_class' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='detections_per_class' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='score_threshold' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='iou_threshold' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='scales' type-id='87305fb5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_dft_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='ce3a8d07'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='inverse' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='one_sided' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_edge_info' size-in-bits='256' is-struct='yes' visibility='default' id='c9c946d4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='tensor' type-id='0dbf1c22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='from' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='to' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='strategy' type-id='b3f6a160' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_error' size-in-bits='16384' is-struct='yes' visibility='default' id='3b327a78'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='status' type-id='7b1b22d7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='message' type-id='01c9a98f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_external' size-in-bits='384' is-struct='yes' visibility='default' id='17d6023d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='b3fb218d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='fd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='pointer' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='is_read_only' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_finding' size-in-bits='256' is-struct='yes' visibility='default' id='e6cf57d7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='step' type-id='13d360fa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='comparison' type-id='39116592' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='verdict' type-id='6972757e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_forest_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='7caec148'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='target_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='combination' type-id='b18d28c0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_gather_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='a6f415aa'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='batch_dims' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='no_negatives' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_generator_info' size-in-bits='576' is-struct='yes' visibility='default' id='51bf2ad8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='vocabulary' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='capacity' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='tokens' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='length' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='stop_tokens' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='stop_token_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='conditions' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='condition_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='ending' type-id='d652fe8e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_generator_options' size-in-bits='320' is-struct='yes' visibility='default' id='a1653e3a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='capacity' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cache_type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='chunk' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='session' type-id='be1c960c' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_grid_sample_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='99b1d70e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='mode' type-id='a6ec1ca9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='coordinates' type-id='7f5acb75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='border' type-id='e63973f8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_handle' size-in-bits='128' is-struct='yes' visibility='default' id='517a7ad8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='object' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_host' size-in-bits='1856' is-struct='yes' visibility='default' id='5a8c1778'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='allocate' type-id='a9773984' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='allocate_weights' type-id='a9773984' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='add_step' type-id='f55af531' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='add_reference_step' type-id='93c97b25' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='evict' type-id='1a959011' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='compile_workers' type-id='e9dc1ca4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='log' type-id='fee36b86' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='suggest_view' type-id='ff2c68a3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='suggest_in_place' type-id='fc993486' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='parallel_for' type-id='c77b1d99' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='is_private' type-id='7053e0ff' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='store_privately' type-id='65a2c79f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='shape_count' type-id='1d44d47e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='type_bits' type-id='886a6f2c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='type_name' type-id='c62f58ed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='op_name' type-id='36b5e028' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='value_get' type-id='7f1c4bdb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='value_set' type-id='705be2a1' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='is_interrupted' type-id='822449e7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='pack_weights' type-id='0c75d1cd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='is_open' type-id='0ecc5fa0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='parallel_for_on' type-id='aec3ea03' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='window_geometry' type-id='16518bff' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='weight_axes' type-id='3b6c0d1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='broadcast_shapes' type-id='a7f0c78f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='broadcast_strides' type-id='d2c8c5df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='broadcast_walk' type-id='c9e10171' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='release_input' type-id='1c1f63b8' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_if_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='40fee216'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='then_graph' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='else_graph' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_integer_lstm_attrs' size-in-bits='320' is-struct='yes' visibility='default' id='e4ee3974'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='batch_major' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='input_from_forget' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='gate_scales' type-id='87305fb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='product_scale' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='product_zero_point' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cell_clip' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='projection_clip' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_job_desc' size-in-bits='384' is-struct='yes' visibility='default' id='f23aff7b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='priority' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='timeout_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='on_start' type-id='d69d4bd2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='on_done' type-id='b585dee5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_layer_report' size-in-bits='256' is-struct='yes' visibility='default' id='76887c16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='op' type-id='b3232a62' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='precision' type-id='51c8932f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reason' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='share' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_limits' size-in-bits='384' is-struct='yes' visibility='default' id='475bbaca'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tensor_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='nodes' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='nesting' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='loop_iterations' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='memory_bytes' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_load_options' size-in-bits='704' is-struct='yes' visibility='default' id='4108cc97'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='runtime' type-id='dab04c8c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inputs' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='outputs' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='check_weights' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='timeout_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='is_cancelled' type-id='77ec5f89' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='cancel_user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='keep_mapped' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_local_response_norm_attrs' size-in-bits='160' is-struct='yes' visibility='default' id='b7e6eaf7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='within_channel' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bias' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='alpha' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='beta' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_matmul_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='1d2fa1b9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='transpose_a' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='transpose_b' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dynamic_range' type-id='667a38d0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_memory_domain' size-in-bits='768' is-struct='yes' visibility='default' id='a0523386'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='alignment' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shares_host_memory' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='allocate' type-id='8b769991' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='import' type-id='630e2f6e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='release' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='open_stream' type-id='17285fbb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='close_stream' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='transfer' type-id='e961c5d6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='wait' type-id='20afbab9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='start_timer' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='stop_timer' type-id='caa804f2' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_memory_report' size-in-bits='448' is-struct='yes' visibility='default' id='83393db8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weight_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='arena_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='live_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='scratch_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='input_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='variable_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_metadata' size-in-bits='192' is-struct='yes' visibility='default' id='3bb0737b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_model_options' size-in-bits='1088' is-struct='yes' visibility='default' id='3798dbb2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='runtime' type-id='dab04c8c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='backends' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='options' type-id='26095392' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='option_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='fast_math' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='skip_passes' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='pins' type-id='3785fa02' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='pin_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='handles' type-id='80606903' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='handle_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='cache_path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='timeout_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='is_cancelled' type-id='77ec5f89' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='cancel_user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='keep_mapped' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='thread_pool' type-id='35f02fa5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_node' size-in-bits='896' is-struct='yes' visibility='default' id='8c46ff7a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='graph' type-id='9afa88ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='op' type-id='b3232a62' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='attrs' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='attrs_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='custom' type-id='50ea250a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='inputs' type-id='1da311df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='outputs' type-id='1da311df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='next' type-id='af459408' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='previous' type-id='af459408' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='uses' type-id='3b839961' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_node_desc' size-in-bits='704' is-struct='yes' visibility='default' id='b22e2e2a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='op' type-id='b3232a62' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='attrs' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='attrs_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='inputs' type-id='198238a2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='outputs' type-id='1da311df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='layout' type-id='13ab6db7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='custom_name' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_non_max_suppression_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='2f4e39af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='center_boxes' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='suppress_equal_iou' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_normalize_attrs' size-in-bits='128' is-struct='yes' visibility='default' id='a3b936aa'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='fc5986bf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='first_axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='last_axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='epsilon' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_one_hot_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='cb83cc19'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_opencl_tuner' size-in-bits='640' is-struct='yes' visibility='default' id='063a6232'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='progress' type-id='3bd062e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='tune' type-id='d045d1bc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='instance' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='layer_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='improved_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='trial_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_option' size-in-bits='128' is-struct='yes' visibility='default' id='b7f93ff3'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='key' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='value' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_packing' size-in-bits='448' is-struct='yes' visibility='default' id='1825e281'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='constant' type-id='0dbf1c22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='recipe' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='recipe_length' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='packed_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pack' type-id='debb4ee8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_pad_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='cc5093d0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='mode' type-id='810dfee0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_pin' size-in-bits='128' is-struct='yes' visibility='default' id='5764fd65'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='node' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_pixel_conversion' size-in-bits='704' is-struct='yes' visibility='default' id='ac13914f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='frame_channels' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='model_channels' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='layout' type-id='13ab6db7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='mean' type-id='87305fb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='deviation' type-id='87305fb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='fill' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='format' type-id='72077bac' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='color_space' type-id='1c6778bd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='fit' type-id='f5c36fd4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='608'>
        <var-decl name='width' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='height' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_placement' size-in-bits='448' is-struct='yes' visibility='default' id='cf1701f9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='tensor' type-id='0dbf1c22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='first_step' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='last_step' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='owner' type-id='0dbf1c22' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_plan_block' size-in-bits='256' is-struct='yes' visibility='default' id='5687ea7b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='first_step' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='last_step' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_planner' size-in-bits='256' is-struct='yes' visibility='default' id='f06aceda'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='plan' type-id='53618ed0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='forbids_aliasing' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_pool_attrs' size-in-bits='608' is-struct='yes' visibility='default' id='35aed3d7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='ead5510e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='size' type-id='e86b43ed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='window' type-id='05819d75' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='ceil_mode' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='count_padding' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_profile_event' size-in-bits='576' is-struct='yes' visibility='default' id='cf71bb7c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='step' type-id='13d360fa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='start_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='duration_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='depth' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='operations' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reshape_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_quant' size-in-bits='256' is-struct='yes' visibility='default' id='763e6f51'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='block_size' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='scales' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='zero_points' type-id='1f526493' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_quantize_options' size-in-bits='704' is-struct='yes' visibility='default' id='1b476e6c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='sample_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='read_sample' type-id='4eba0a91' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='tolerance' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='loss' type-id='c0a39734' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='target' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='block_bits' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='progress' type-id='11ce16c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='is_cancelled' type-id='77ec5f89' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_quantize_report' size-in-bits='640' is-struct='yes' visibility='default' id='8c7a0c98'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='tolerance' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='held_back' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='target' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='float_ms' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='quantized_ms' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='float_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='quantized_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='layers' type-id='cab85ab0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='layer_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_queue_options' size-in-bits='128' is-struct='yes' visibility='default' id='8ccb9dfc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_read_frame_attrs' size-in-bits='672' is-struct='yes' visibility='default' id='06bbf9eb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='format' type-id='72077bac' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='color_space' type-id='1c6778bd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fit' type-id='f5c36fd4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='size' type-id='e46d7c38' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='width' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='height' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='channel_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='sources' type-id='a85e133a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='gains' type-id='87305fb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='offsets' type-id='87305fb5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='fill' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_rectangle' size-in-bits='256' is-struct='yes' visibility='default' id='c7c26d07'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='left' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='top' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='width' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='height' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_recurrent_attrs' size-in-bits='576' is-struct='yes' visibility='default' id='ebcbf16f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='a6f4b1e8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='batch_major' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reverse' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='gate_activation' type-id='ef11bde3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='candidate_activation' type-id='ef11bde3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='output_activation' type-id='ef11bde3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='coupling' type-id='ae7d5970' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='linear_before_reset' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='gate_clip' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='cell_clip' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='projection_clip' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='dynamic_range' type-id='667a38d0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_reduce_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='a7aa35f7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='c8d8b2f2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='keep_dims' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_rescale_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='d58b3564'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='double_rounding' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_reshape_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='57b1950f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='zero_copies' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_resize_attrs' size-in-bits='256' is-struct='yes' visibility='default' id='6c334b09'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='mode' type-id='d40d5fc9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='coordinates' type-id='e51e13a0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rounding' type-id='84364805' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='cubic_coefficient' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='exclude_outside' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='antialias' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='extrapolation' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='multiply_by_step' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_reverse_sequence_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='c9ec02fb'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='batch_axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='time_axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_roi_align_attrs' size-in-bits='192' is-struct='yes' visibility='default' id='b561432d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='e46d7c38' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='samples' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='half_pixel' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='largest' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_rotate_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='a31bc032'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='interleaved' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_runtime_options' size-in-bits='448' is-struct='yes' visibility='default' id='559b4f8f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='log' type-id='ded37e39' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='log_user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='allocator' type-id='c5ad4370' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='limits' type-id='3aa74a35' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='plugin_path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='thread_pool' type-id='35f02fa5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_sampling' size-in-bits='832' is-struct='yes' visibility='default' id='06f934cf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='max_tokens' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='temperature' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='top_k' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='top_p' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='min_p' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='repetition_penalty' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='presence_penalty' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='frequency_penalty' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='stop_tokens' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='stop_token_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='banned_tokens' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='banned_token_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='guesses' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_save_options' size-in-bits='256' is-struct='yes' visibility='default' id='3887a622'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='appendix' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='appendix_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_scatter_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='b557a1cf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='43136ea4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='no_negatives' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_session_options' size-in-bits='448' is-struct='yes' visibility='default' id='5768d153'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='handles' type-id='80606903' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='handle_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cores' type-id='a6798dcc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='core_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_shape' size-in-bits='576' is-struct='yes' visibility='default' id='60e8002b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rank' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dims' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_slice_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='09e1bcff'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='stays_inside' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_softmax_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='29d5329f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='beta' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='log' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_step_call' size-in-bits='1344' is-struct='yes' visibility='default' id='9259105d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='host' type-id='57ac6697' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='compiled' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='state' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='inputs' type-id='d499aaaa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='outputs' type-id='d499aaaa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='values' type-id='7d41af58' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='workers' type-id='5182aa51' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='thread_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='scratch_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='scratch' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='table_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='table' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='error' type-id='9a61f5ce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='stream' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='scratch_memory' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='scratch_offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='interruption' type-id='f273d45c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='kv_cache' type-id='7467a2bc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_step_desc' size-in-bits='1024' is-struct='yes' visibility='default' id='c9fcfb44'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='nodes' type-id='69f5cf08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='node_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='inputs' type-id='9e68d605' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='input_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='outputs' type-id='9e68d605' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='strided_inputs' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='strided_outputs' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='compiled' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='state_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='reshape' type-id='633fef80' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='fill_table' type-id='bd35fe14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='run' type-id='633fef80' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='bind' type-id='633fef80' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='release_state' type-id='bd35fe14' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_step_info' size-in-bits='448' is-struct='yes' visibility='default' id='7ebcee61'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='index' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='backend' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='nodes' type-id='69f5cf08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='node_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='declined' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='edge' type-id='4059d979' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_strides' size-in-bits='512' is-struct='yes' visibility='default' id='3e8efa50'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='of' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_tensor' size-in-bits='1856' is-struct='yes' visibility='default' id='cc7c7367'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='graph' type-id='9afa88ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='id' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='shape' type-id='e81506ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='quant' type-id='02de7a14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='is_constant' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1096'>
        <var-decl name='is_input' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='output_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='producer' type-id='af459408' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='first_use' type-id='3b839961' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='use_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='origin' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='origin_order' type-id='13339fda' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='storage' type-id='d1551efb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='first_output' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='is_variable' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1736'>
        <var-decl name='variable_kind' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='quant_storage' type-id='d1551efb' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_tensor_desc' size-in-bits='1152' is-struct='yes' visibility='default' id='37248439'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='shape' type-id='e81506ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='quant' type-id='02de7a14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='borrow_data' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_thread_pool_options' size-in-bits='384' is-struct='yes' visibility='default' id='a67c8710'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cores' type-id='a6798dcc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='core_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='run_in_parallel' type-id='d0f6facc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_tolerance' size-in-bits='320' is-struct='yes' visibility='default' id='4984e471'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='share' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='lsbs' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='margin' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='relative' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_top_k_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='4e5a9d84'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='smallest' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_transfer' size-in-bits='320' is-struct='yes' visibility='default' id='b4b6c7e5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='memory' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='host' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='to_domain' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='264'>
        <var-decl name='is_shared' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_unary_attrs' size-in-bits='96' is-struct='yes' visibility='default' id='74f23c3e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='kind' type-id='711504b3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='alpha' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='beta' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_unique_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='984088b6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axis' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='sorted' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_use' size-in-bits='256' is-struct='yes' visibility='default' id='2a8bbf89'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='node' type-id='af459408' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='slot' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='next' type-id='3b839962' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='previous' type-id='3b839962' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_value' size-in-bits='1280' is-struct='yes' visibility='default' id='430a96af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='09d29a65' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='e81506ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='quant' type-id='02de7a14' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='row_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='memory' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_variable_attrs' size-in-bits='32' is-struct='yes' visibility='default' id='eb6ec8b1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='variable' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_verify_options' size-in-bits='256' is-struct='yes' visibility='default' id='5976814e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='share' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='visit' type-id='4f8be93a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_walk' size-in-bits='2816' is-struct='yes' visibility='default' id='5221e6b7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='shape' type-id='e81506ae' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='strides' type-id='380a4bc9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='offsets' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='position' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_weight_axes' size-in-bits='640' is-struct='yes' visibility='default' id='c261b912'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='outputs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='output_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='inputs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='input_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='sizes' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='strides' type-id='e9ef7fc0' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_while_attrs' size-in-bits='64' is-struct='yes' visibility='default' id='95453a8c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='condition' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='body' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_window' size-in-bits='416' is-struct='yes' visibility='default' id='6a36e212'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='strides' type-id='e86b43ed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='dilations' type-id='e86b43ed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='9b0d132e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='pads_before' type-id='e86b43ed' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pads_after' type-id='e86b43ed' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_window_axis' size-in-bits='448' is-struct='yes' visibility='default' id='f9476342'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='input' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='output' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='size' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dilation' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pad_before' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='pad_after' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='ulna_window_geometry' size-in-bits='1600' is-struct='yes' visibility='default' id='933ace3f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='batch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input_channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='output_channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='axes' type-id='bc3d4d37' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <typedef-decl name='ulna_access' type-id='779f2947' id='6d28f373'/>
    <typedef-decl name='ulna_allocator' type-id='f8551be7' id='754667aa'/>
    <typedef-decl name='ulna_arg_reduce_attrs' type-id='648fd39a' id='ba8fe55d'/>
    <typedef-decl name='ulna_attention_attrs' type-id='639eeedf' id='05a65c9e'/>
    <typedef-decl name='ulna_attr_info' type-id='78dd5aa6' id='73a4078b'/>
    <typedef-decl name='ulna_attr_kind' type-id='436d5561' id='69a73b55'/>
    <typedef-decl name='ulna_backend' type-id='bf010ed2' id='cc98f407'/>
    <typedef-decl name='ulna_backend_config' type-id='489a5455' id='56c6fb06'/>
    <typedef-decl name='ulna_backend_flag' type-id='878a8c5e' id='97dd45ca'/>
    <typedef-decl name='ulna_batch_norm_attrs' type-id='f5cfe8a2' id='394f18d1'/>
    <typedef-decl name='ulna_binary_attrs' type-id='4ebd7d18' id='7a075167'/>
    <typedef-decl name='ulna_binary_kind' type-id='f4880623' id='9f584d4f'/>
    <typedef-decl name='ulna_buffer' type-id='10e48c98' id='045f95c3'/>
    <typedef-decl name='ulna_buffer_desc' type-id='b86077a0' id='55d5e6d5'/>
    <typedef-decl name='ulna_buffer_info' type-id='45117e85' id='892189e8'/>
    <typedef-decl name='ulna_cached_attention_attrs' type-id='88b678d6' id='9bac0939'/>
    <typedef-decl name='ulna_call' type-id='42eea372' id='93ce6a91'/>
    <typedef-decl name='ulna_call_once_attrs' type-id='49d8d179' id='06f34790'/>
    <typedef-decl name='ulna_cancel_fn' type-id='9b3b543e' id='4f810aa8'/>
    <typedef-decl name='ulna_cell_kind' type-id='b490a98c' id='a6f4b1e8'/>
    <typedef-decl name='ulna_channel_shuffle_attrs' type-id='a5dc1a84' id='430cbd99'/>
    <typedef-decl name='ulna_clearing' type-id='e06e2382' id='e1be1156'/>
    <typedef-decl name='ulna_color_space' type-id='137a0769' id='1c6778bd'/>
    <typedef-decl name='ulna_comparison' type-id='27caee0f' id='d990f53c'/>
    <typedef-decl name='ulna_compiler' type-id='c8a9c387' id='27eab82c'/>
    <typedef-decl name='ulna_concat_attrs' type-id='062ee815' id='593d15fa'/>
    <typedef-decl name='ulna_conv_attrs' type-id='181b79af' id='80e37180'/>
    <typedef-decl name='ulna_coordinates' type-id='4d19aeb4' id='e51e13a0'/>
    <typedef-decl name='ulna_counterpart' type-id='8251f1f7' id='b33aa836'/>
    <typedef-decl name='ulna_cumulate_attrs' type-id='f4ea15ab' id='d3a6b53c'/>
    <typedef-decl name='ulna_custom_op' type-id='c7ac3a59' id='7658d0f4'/>
    <typedef-decl name='ulna_depth_attrs' type-id='847d2d68' id='75918639'/>
    <typedef-decl name='ulna_detect_options' type-id='3b79d9ec' id='34cf847b'/>
    <typedef-decl name='ulna_detection' type-id='e099b8c9' id='c4b27474'/>
    <typedef-decl name='ulna_detection_post_process_attrs' type-id='3d261ddd' id='f13462a6'/>
    <typedef-decl name='ulna_detector_kind' type-id='2f225686' id='bd1c977a'/>
    <typedef-decl name='ulna_dft_attrs' type-id='ce3a8d07' id='0a249d16'/>
    <typedef-decl name='ulna_dynamic_range' type-id='3a41a09c' id='667a38d0'/>
    <typedef-decl name='ulna_edge_info' type-id='c9c946d4' id='d9b82db9'/>
    <typedef-decl name='ulna_edge_strategy' type-id='0cef946c' id='b3f6a160'/>
    <typedef-decl name='ulna_ending' type-id='afb32132' id='d652fe8e'/>
    <typedef-decl name='ulna_error' type-id='3b327a78' id='427b22f9'/>
    <typedef-decl name='ulna_external' type-id='17d6023d' id='5dde08a2'/>
    <typedef-decl name='ulna_external_kind' type-id='84ee3cc1' id='b3fb218d'/>
    <typedef-decl name='ulna_finding' type-id='e6cf57d7' id='2734f07e'/>
    <typedef-decl name='ulna_finding_fn' type-id='d9deea63' id='9926fb33'/>
    <typedef-decl name='ulna_fit' type-id='bba4c208' id='f5c36fd4'/>
    <typedef-decl name='ulna_forest_attrs' type-id='7caec148' id='17be2253'/>
    <typedef-decl name='ulna_forest_combination' type-id='a460b114' id='b18d28c0'/>
    <typedef-decl name='ulna_frame_format' type-id='4a30b318' id='72077bac'/>
    <typedef-decl name='ulna_gate_coupling' type-id='3c91238c' id='ae7d5970'/>
    <typedef-decl name='ulna_gather_attrs' type-id='a6f415aa' id='548eba69'/>
    <typedef-decl name='ulna_generator' type-id='fb04abb3' id='3694395a'/>
    <typedef-decl name='ulna_generator_info' type-id='51bf2ad8' id='4b53ba0b'/>
    <typedef-decl name='ulna_generator_options' type-id='a1653e3a' id='9981eafb'/>
    <typedef-decl name='ulna_graph' type-id='6aea2fd6' id='85d951cf'/>
    <typedef-decl name='ulna_grid_border' type-id='5d41fc9c' id='e63973f8'/>
    <typedef-decl name='ulna_grid_coordinates' type-id='5963a839' id='7f5acb75'/>
    <typedef-decl name='ulna_grid_mode' type-id='f5d13335' id='a6ec1ca9'/>
    <typedef-decl name='ulna_grid_sample_attrs' type-id='99b1d70e' id='0ba07af3'/>
    <typedef-decl name='ulna_handle' type-id='517a7ad8' id='de2eb48b'/>
    <typedef-decl name='ulna_host' type-id='5a8c1778' id='dc18b557'/>
    <typedef-decl name='ulna_if_attrs' type-id='40fee216' id='f622ec0d'/>
    <typedef-decl name='ulna_integer_lstm_attrs' type-id='e4ee3974' id='c347393f'/>
    <typedef-decl name='ulna_interruption' type-id='cc1ab1e1' id='e8424e2e'/>
    <typedef-decl name='ulna_job' type-id='6b53a3c1' id='59605af4'/>
    <typedef-decl name='ulna_job_desc' type-id='f23aff7b' id='fbbcca9c'/>
    <typedef-decl name='ulna_layer_report' type-id='76887c16' id='5305c61d'/>
    <typedef-decl name='ulna_layout' type-id='57745da3' id='13ab6db7'/>
    <typedef-decl name='ulna_limits' type-id='475bbaca' id='5ec44c4d'/>
    <typedef-decl name='ulna_load_options' type-id='4108cc97' id='95631a44'/>
    <typedef-decl name='ulna_local_response_norm_attrs' type-id='b7e6eaf7' id='e0a0ad9e'/>
    <typedef-decl name='ulna_log_fn' type-id='dbf853ec' id='76fa4be6'/>
    <typedef-decl name='ulna_log_level' type-id='ec5e4dcc' id='116e8430'/>
    <typedef-decl name='ulna_loss_fn' type-id='1af52b08' id='ce1f8e47'/>
    <typedef-decl name='ulna_masking' type-id='be5e7bcb' id='7a2e8aaf'/>
    <typedef-decl name='ulna_matmul_attrs' type-id='1d2fa1b9' id='446eb54e'/>
    <typedef-decl name='ulna_memory_domain' type-id='a0523386' id='f537fa9f'/>
    <typedef-decl name='ulna_memory_report' type-id='83393db8' id='7b41ee15'/>
    <typedef-decl name='ulna_metadata' type-id='3bb0737b' id='6b8879f8'/>
    <typedef-decl name='ulna_model' type-id='8ec073bb' id='7fc1a082'/>
    <typedef-decl name='ulna_model_options' type-id='3798dbb2' id='ba62fcb3'/>
    <typedef-decl name='ulna_nan_rank' type-id='a1135951' id='7a212715'/>
    <typedef-decl name='ulna_node' type-id='8c46ff7a' id='bd8b79b5'/>
    <typedef-decl name='ulna_node_desc' type-id='b22e2e2a' id='d919e9df'/>
    <typedef-decl name='ulna_non_max_suppression_attrs' type-id='2f4e39af' id='84eca21e'/>
    <typedef-decl name='ulna_normalize_attrs' type-id='a3b936aa' id='823a95b7'/>
    <typedef-decl name='ulna_normalize_kind' type-id='e846b37b' id='fc5986bf'/>
    <typedef-decl name='ulna_observer_fn' type-id='2e844be4' id='81bd4be4'/>
    <typedef-decl name='ulna_one_hot_attrs' type-id='cb83cc19' id='da6f0df4'/>
    <typedef-decl name='ulna_op' type-id='3ff5601b' id='b3232a62'/>
    <typedef-decl name='ulna_opencl_progress_fn' type-id='498a3547' id='744146f9'/>
    <typedef-decl name='ulna_opencl_tuner' type-id='063a6232' id='550bbf9d'/>
    <typedef-decl name='ulna_option' type-id='b7f93ff3' id='c479cf5c'/>
    <typedef-decl name='ulna_packing' type-id='1825e281' id='d4091dd0'/>
    <typedef-decl name='ulna_pad_attrs' type-id='cc5093d0' id='6615cea9'/>
    <typedef-decl name='ulna_pad_mode' type-id='ba504c2c' id='810dfee0'/>
    <typedef-decl name='ulna_padding' type-id='7130b312' id='9b0d132e'/>
    <typedef-decl name='ulna_parallel_fn' type-id='d6d96b11' id='b1b8ebbf'/>
    <typedef-decl name='ulna_pin' type-id='5764fd65' id='889a17ac'/>
    <typedef-decl name='ulna_pixel_conversion' type-id='ac13914f' id='8e1b7978'/>
    <typedef-decl name='ulna_placement' type-id='cf1701f9' id='5f26bae8'/>
    <typedef-decl name='ulna_placement_fn' type-id='2653dd79' id='5a3a2f25'/>
    <typedef-decl name='ulna_plan_block' type-id='5687ea7b' id='99119e90'/>
    <typedef-decl name='ulna_plan_fn' type-id='f4e9bf9b' id='74075d8f'/>
    <typedef-decl name='ulna_planner' type-id='f06aceda' id='6669a4ab'/>
    <typedef-decl name='ulna_pool_attrs' type-id='35aed3d7' id='0b3b2644'/>
    <typedef-decl name='ulna_pool_kind' type-id='585d8192' id='ead5510e'/>
    <typedef-decl name='ulna_precision' type-id='2cb1581b' id='51c8932f'/>
    <typedef-decl name='ulna_profile_event' type-id='cf71bb7c' id='14aba679'/>
    <typedef-decl name='ulna_profile_fn' type-id='820a1a2c' id='e6e6387b'/>
    <typedef-decl name='ulna_progress_fn' type-id='c50c6191' id='c511fa93'/>
    <typedef-decl name='ulna_quant' type-id='763e6f51' id='02de7a14'/>
    <typedef-decl name='ulna_quantize_options' type-id='1b476e6c' id='ac6864bf'/>
    <typedef-decl name='ulna_quantize_report' type-id='8c7a0c98' id='ce7c2305'/>
    <typedef-decl name='ulna_queue' type-id='077824d9' id='b5cd3070'/>
    <typedef-decl name='ulna_queue_options' type-id='8ccb9dfc' id='0bafb9cd'/>
    <typedef-decl name='ulna_read_frame_attrs' type-id='06bbf9eb' id='edcad8c8'/>
    <typedef-decl name='ulna_rectangle' type-id='c7c26d07' id='82c61586'/>
    <typedef-decl name='ulna_recurrent_attrs' type-id='ebcbf16f' id='8148cf02'/>
    <typedef-decl name='ulna_recurrent_slot' type-id='88fa0b16' id='227ab742'/>
    <typedef-decl name='ulna_reduce_attrs' type-id='a7aa35f7' id='30332760'/>
    <typedef-decl name='ulna_reduce_kind' type-id='509fb0de' id='c8d8b2f2'/>
    <typedef-decl name='ulna_rescale_attrs' type-id='d58b3564' id='dbf6eeb1'/>
    <typedef-decl name='ulna_reshape_attrs' type-id='57b1950f' id='9a153392'/>
    <typedef-decl name='ulna_resize_attrs' type-id='6c334b09' id='222eb306'/>
    <typedef-decl name='ulna_resize_mode' type-id='fd10e9a5' id='d40d5fc9'/>
    <typedef-decl name='ulna_reverse_sequence_attrs' type-id='c9ec02fb' id='89b7fc48'/>
    <typedef-decl name='ulna_roi_align_attrs' type-id='b561432d' id='d615bfe8'/>
    <typedef-decl name='ulna_rotate_attrs' type-id='a31bc032' id='8035d509'/>
    <typedef-decl name='ulna_rounding' type-id='68c84501' id='84364805'/>
    <typedef-decl name='ulna_runtime' type-id='ea90e916' id='edc5f473'/>
    <typedef-decl name='ulna_runtime_options' type-id='559b4f8f' id='e85352fa'/>
    <typedef-decl name='ulna_sample_fn' type-id='d2471060' id='5f287804'/>
    <typedef-decl name='ulna_sampling' type-id='06f934cf' id='f6cf61b8'/>
    <typedef-decl name='ulna_save_options' type-id='3887a622' id='4e63ac6d'/>
    <typedef-decl name='ulna_scatter_attrs' type-id='b557a1cf' id='83648b56'/>
    <typedef-decl name='ulna_scatter_kind' type-id='076877a0' id='43136ea4'/>
    <typedef-decl name='ulna_session' type-id='84807262' id='cb9b337f'/>
    <typedef-decl name='ulna_session_options' type-id='5768d153' id='de89e67e'/>
    <typedef-decl name='ulna_shape' type-id='60e8002b' id='e81506ae'/>
    <typedef-decl name='ulna_share_fn' type-id='609191f2' id='47dca04d'/>
    <typedef-decl name='ulna_sink_fn' type-id='7cbdeaf9' id='b6f65d9f'/>
    <typedef-decl name='ulna_slice_attrs' type-id='09e1bcff' id='26cba4e6'/>
    <typedef-decl name='ulna_softmax_attrs' type-id='29d5329f' id='d9c5ae7e'/>
    <typedef-decl name='ulna_status' type-id='acd7af3b' id='7b1b22d7'/>
    <typedef-decl name='ulna_step_call' type-id='9259105d' id='da48ead8'/>
    <typedef-decl name='ulna_step_desc' type-id='c9fcfb44' id='d06d07a9'/>
    <typedef-decl name='ulna_step_info' type-id='7ebcee61' id='d1535524'/>
    <typedef-decl name='ulna_strides' type-id='3e8efa50' id='179c4019'/>
    <typedef-decl name='ulna_task_fn' type-id='7c5064e4' id='9d6f6b51'/>
    <typedef-decl name='ulna_tensor' type-id='cc7c7367' id='e19372ec'/>
    <typedef-decl name='ulna_tensor_desc' type-id='37248439' id='37dbf234'/>
    <typedef-decl name='ulna_thread_pool' type-id='07e1a1b5' id='435fa7b0'/>
    <typedef-decl name='ulna_thread_pool_options' type-id='a67c8710' id='774c880d'/>
    <typedef-decl name='ulna_tolerance' type-id='4984e471' id='cfb08290'/>
    <typedef-decl name='ulna_top_k_attrs' type-id='4e5a9d84' id='307905cd'/>
    <typedef-decl name='ulna_transfer' type-id='b4b6c7e5' id='71b9b91e'/>
    <typedef-decl name='ulna_type' type-id='853d46f1' id='09d29a65'/>
    <typedef-decl name='ulna_unary_attrs' type-id='74f23c3e' id='ef11bde3'/>
    <typedef-decl name='ulna_unary_kind' type-id='f349bac7' id='711504b3'/>
    <typedef-decl name='ulna_unique_attrs' type-id='984088b6' id='6999761d'/>
    <typedef-decl name='ulna_use' type-id='2a8bbf89' id='5e97634c'/>
    <typedef-decl name='ulna_value' type-id='430a96af' id='61887812'/>
    <typedef-decl name='ulna_variable_attrs' type-id='eb6ec8b1' id='ac810a52'/>
    <typedef-decl name='ulna_variable_kind' type-id='5dffa25c' id='ce435d78'/>
    <typedef-decl name='ulna_verdict' type-id='f2aa78e2' id='6972757e'/>
    <typedef-decl name='ulna_verify_options' type-id='5976814e' id='a0e2e1d1'/>
    <typedef-decl name='ulna_walk' type-id='5221e6b7' id='9b7a7418'/>
    <typedef-decl name='ulna_weight_axes' type-id='c261b912' id='692510eb'/>
    <typedef-decl name='ulna_weight_layout' type-id='43f2f530' id='255a06c4'/>
    <typedef-decl name='ulna_while_attrs' type-id='95453a8c' id='f3a75795'/>
    <typedef-decl name='ulna_window' type-id='6a36e212' id='05819d75'/>
    <typedef-decl name='ulna_window_axis' type-id='f9476342' id='2205b6b3'/>
    <typedef-decl name='ulna_window_geometry' type-id='933ace3f' id='58eb7d32'/>
    <typedef-decl name='ulna_workers' type-id='6f636bf9' id='dde268e4'/>
    <typedef-decl name='ulna_write_fn' type-id='b82c546b' id='00a2ba91'/>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='64' id='13339fda'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='179c4019' size-in-bits='1536' id='380a4bc9'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='2205b6b3' size-in-bits='1344' id='bc3d4d37'>
      <subrange length='3' type-id='f0981eeb' id='56f209d2'/>
    </array-type-def>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <pointer-type-def type-id='a25879db' size-in-bits='64' id='822449e7'/>
    <pointer-type-def type-id='f4d77aad' size-in-bits='64' id='0991f691'/>
    <pointer-type-def type-id='e003a3de' size-in-bits='64' id='0ecc5fa0'/>
    <pointer-type-def type-id='44da1483' size-in-bits='64' id='7053e0ff'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <pointer-type-def type-id='94c77af9' size-in-bits='64' id='0a69b88d'/>
    <pointer-type-def type-id='6fcdafdb' size-in-bits='64' id='dd6e37af'/>
    <pointer-type-def type-id='85da3424' size-in-bits='64' id='048fad7e'/>
    <pointer-type-def type-id='7e02221a' size-in-bits='64' id='3d97be7c'/>
    <pointer-type-def type-id='fb71228b' size-in-bits='64' id='8f0b322f'/>
    <pointer-type-def type-id='2f09cee3' size-in-bits='64' id='d2244ed7'/>
    <pointer-type-def type-id='47e1f19f' size-in-bits='64' id='8f576f9b'/>
    <pointer-type-def type-id='b460d5cd' size-in-bits='64' id='42886ce9'/>
    <pointer-type-def type-id='cacf0f16' size-in-bits='64' id='36b5e028'/>
    <pointer-type-def type-id='f3837e8d' size-in-bits='64' id='e4c07361'/>
    <pointer-type-def type-id='a3f21dbf' size-in-bits='64' id='f58cc473'/>
    <pointer-type-def type-id='dbfa5781' size-in-bits='64' id='c62f58ed'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <pointer-type-def type-id='13956559' size-in-bits='64' id='472eb409'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <pointer-type-def type-id='bc47ccdc' size-in-bits='64' id='5b07a742'/>
    <qualified-type-def type-id='3ff5601b' const='yes' id='922df12b'/>
    <pointer-type-def type-id='922df12b' size-in-bits='64' id='1f526493'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a'/>
    <qualified-type-def type-id='8f92235e' const='yes' id='b9930aae'/>
    <pointer-type-def type-id='b9930aae' size-in-bits='64' id='a6798dcc'/>
    <qualified-type-def type-id='b96825af' const='yes' id='2b61797f'/>
    <pointer-type-def type-id='2b61797f' size-in-bits='64' id='9f7200cf'/>
    <qualified-type-def type-id='754667aa' const='yes' id='fe1194fa'/>
    <pointer-type-def type-id='fe1194fa' size-in-bits='64' id='c5ad4370'/>
    <qualified-type-def type-id='73a4078b' const='yes' id='ab533b1b'/>
    <pointer-type-def type-id='ab533b1b' size-in-bits='64' id='e5062e23'/>
    <pointer-type-def type-id='31d89029' size-in-bits='64' id='e8242b65'/>
    <qualified-type-def type-id='cc98f407' const='yes' id='3315f097'/>
    <pointer-type-def type-id='3315f097' size-in-bits='64' id='2889f987'/>
    <pointer-type-def type-id='c5a9969c' size-in-bits='64' id='bf647046'/>
    <qualified-type-def type-id='56c6fb06' const='yes' id='7bf47a56'/>
    <pointer-type-def type-id='7bf47a56' size-in-bits='64' id='9ddcd134'/>
    <qualified-type-def type-id='045f95c3' const='yes' id='37271c73'/>
    <pointer-type-def type-id='37271c73' size-in-bits='64' id='2b91a01b'/>
    <qualified-type-def type-id='55d5e6d5' const='yes' id='f2957ee5'/>
    <pointer-type-def type-id='f2957ee5' size-in-bits='64' id='b0569fdd'/>
    <qualified-type-def type-id='892189e8' const='yes' id='5e9fa898'/>
    <pointer-type-def type-id='5e9fa898' size-in-bits='64' id='a7569036'/>
    <pointer-type-def type-id='7b74a74b' size-in-bits='64' id='10b0f327'/>
    <qualified-type-def type-id='d990f53c' const='yes' id='4b7b474c'/>
    <pointer-type-def type-id='4b7b474c' size-in-bits='64' id='39116592'/>
    <qualified-type-def type-id='7658d0f4' const='yes' id='d3b31524'/>
    <pointer-type-def type-id='d3b31524' size-in-bits='64' id='50ea250a'/>
    <qualified-type-def type-id='34cf847b' const='yes' id='786c1b2b'/>
    <pointer-type-def type-id='786c1b2b' size-in-bits='64' id='932e8293'/>
    <qualified-type-def type-id='d9b82db9' const='yes' id='66e6d069'/>
    <pointer-type-def type-id='66e6d069' size-in-bits='64' id='4059d979'/>
    <pointer-type-def type-id='b9100501' size-in-bits='64' id='4195741d'/>
    <qualified-type-def type-id='427b22f9' const='yes' id='3fe971e9'/>
    <pointer-type-def type-id='3fe971e9' size-in-bits='64' id='5f7e15f9'/>
    <qualified-type-def type-id='5dde08a2' const='yes' id='274928b2'/>
    <pointer-type-def type-id='274928b2' size-in-bits='64' id='702ae748'/>
    <qualified-type-def type-id='2734f07e' const='yes' id='8dcbce8e'/>
    <pointer-type-def type-id='8dcbce8e' size-in-bits='64' id='dbd64c2c'/>
    <qualified-type-def type-id='3694395a' const='yes' id='4a4dc0ca'/>
    <pointer-type-def type-id='4a4dc0ca' size-in-bits='64' id='d866a0a0'/>
    <qualified-type-def type-id='4b53ba0b' const='yes' id='aab0a47b'/>
    <pointer-type-def type-id='aab0a47b' size-in-bits='64' id='0512ab83'/>
    <pointer-type-def type-id='04ac72cd' size-in-bits='64' id='5acf0a39'/>
    <qualified-type-def type-id='9981eafb' const='yes' id='7149f06b'/>
    <pointer-type-def type-id='7149f06b' size-in-bits='64' id='98653653'/>
    <qualified-type-def type-id='85d951cf' const='yes' id='19b9d9df'/>
    <pointer-type-def type-id='19b9d9df' size-in-bits='64' id='74921caf'/>
    <pointer-type-def type-id='a6978fba' size-in-bits='64' id='106c7f44'/>
    <pointer-type-def type-id='f829dfb1' size-in-bits='64' id='7758223d'/>
    <pointer-type-def type-id='287deb50' size-in-bits='64' id='c2be323a'/>
    <qualified-type-def type-id='de2eb48b' const='yes' id='f31860fb'/>
    <pointer-type-def type-id='f31860fb' size-in-bits='64' id='80606903'/>
    <qualified-type-def type-id='dc18b557' const='yes' id='a7a63947'/>
    <pointer-type-def type-id='a7a63947' size-in-bits='64' id='57ac6697'/>
    <qualified-type-def type-id='e8424e2e' const='yes' id='049a039e'/>
    <pointer-type-def type-id='049a039e' size-in-bits='64' id='f273d45c'/>
    <qualified-type-def type-id='59605af4' const='yes' id='25fa2e04'/>
    <pointer-type-def type-id='25fa2e04' size-in-bits='64' id='f6d6b26a'/>
    <qualified-type-def type-id='fbbcca9c' const='yes' id='e4bb6ccc'/>
    <pointer-type-def type-id='e4bb6ccc' size-in-bits='64' id='f90c6e12'/>
    <qualified-type-def type-id='5305c61d' const='yes' id='5014ce6d'/>
    <pointer-type-def type-id='5014ce6d' size-in-bits='64' id='57c0b9c5'/>
    <qualified-type-def type-id='57c0b9c5' const='yes' id='68f5a8ba'/>
    <pointer-type-def type-id='68f5a8ba' size-in-bits='64' id='cab85ab0'/>
    <qualified-type-def type-id='5ec44c4d' const='yes' id='244c023d'/>
    <pointer-type-def type-id='244c023d' size-in-bits='64' id='3aa74a35'/>
    <qualified-type-def type-id='95631a44' const='yes' id='c6754534'/>
    <pointer-type-def type-id='c6754534' size-in-bits='64' id='889bce3a'/>
    <qualified-type-def type-id='f537fa9f' const='yes' id='da5ecd8f'/>
    <pointer-type-def type-id='da5ecd8f' size-in-bits='64' id='683dbabf'/>
    <pointer-type-def type-id='d43c687c' size-in-bits='64' id='74ef9ac6'/>
    <qualified-type-def type-id='6b8879f8' const='yes' id='b3953868'/>
    <pointer-type-def type-id='b3953868' size-in-bits='64' id='f5e78fe6'/>
    <pointer-type-def type-id='9592031b' size-in-bits='64' id='f9196fff'/>
    <pointer-type-def type-id='f5e78fe6' size-in-bits='64' id='e7875e24'/>
    <qualified-type-def type-id='7fc1a082' const='yes' id='583cecd2'/>
    <pointer-type-def type-id='583cecd2' size-in-bits='64' id='dfe90a68'/>
    <qualified-type-def type-id='ba62fcb3' const='yes' id='c3b781c3'/>
    <pointer-type-def type-id='c3b781c3' size-in-bits='64' id='02e181cb'/>
    <qualified-type-def type-id='bd8b79b5' const='yes' id='69687d25'/>
    <pointer-type-def type-id='69687d25' size-in-bits='64' id='fe7cde9d'/>
    <pointer-type-def type-id='1bf03546' size-in-bits='64' id='bdf88a00'/>
    <qualified-type-def type-id='fe7cde9d' const='yes' id='43b279f2'/>
    <pointer-type-def type-id='43b279f2' size-in-bits='64' id='69f5cf08'/>
    <qualified-type-def type-id='d919e9df' const='yes' id='d692966f'/>
    <pointer-type-def type-id='d692966f' size-in-bits='64' id='0dc28e9f'/>
    <qualified-type-def type-id='c479cf5c' const='yes' id='a8d0614c'/>
    <pointer-type-def type-id='a8d0614c' size-in-bits='64' id='26095392'/>
    <qualified-type-def type-id='d4091dd0' const='yes' id='aff2c980'/>
    <pointer-type-def type-id='aff2c980' size-in-bits='64' id='a533769e'/>
    <qualified-type-def type-id='889a17ac' const='yes' id='f7bee71c'/>
    <pointer-type-def type-id='f7bee71c' size-in-bits='64' id='3785fa02'/>
    <qualified-type-def type-id='8e1b7978' const='yes' id='c459a9e8'/>
    <pointer-type-def type-id='c459a9e8' size-in-bits='64' id='db263c66'/>
    <qualified-type-def type-id='5f26bae8' const='yes' id='c0c64fb8'/>
    <pointer-type-def type-id='c0c64fb8' size-in-bits='64' id='0a2f42d6'/>
    <qualified-type-def type-id='99119e90' const='yes' id='502d3a40'/>
    <pointer-type-def type-id='502d3a40' size-in-bits='64' id='a132f4de'/>
    <qualified-type-def type-id='6669a4ab' const='yes' id='e981943b'/>
    <pointer-type-def type-id='e981943b' size-in-bits='64' id='a7fc16c3'/>
    <pointer-type-def type-id='d858e86a' size-in-bits='64' id='15c5fabc'/>
    <qualified-type-def type-id='14aba679' const='yes' id='e531a7a9'/>
    <pointer-type-def type-id='e531a7a9' size-in-bits='64' id='502ab339'/>
    <qualified-type-def type-id='ac6864bf' const='yes' id='4c5b462f'/>
    <pointer-type-def type-id='4c5b462f' size-in-bits='64' id='38af39df'/>
    <qualified-type-def type-id='ce7c2305' const='yes' id='6d620f75'/>
    <pointer-type-def type-id='6d620f75' size-in-bits='64' id='905e328d'/>
    <pointer-type-def type-id='905e328d' size-in-bits='64' id='eb49bce5'/>
    <qualified-type-def type-id='0bafb9cd' const='yes' id='ec8c8dbd'/>
    <pointer-type-def type-id='ec8c8dbd' size-in-bits='64' id='f842e4b5'/>
    <qualified-type-def type-id='edc5f473' const='yes' id='847a7ae3'/>
    <pointer-type-def type-id='847a7ae3' size-in-bits='64' id='55cf4a6b'/>
    <qualified-type-def type-id='e85352fa' const='yes' id='c542d52a'/>
    <pointer-type-def type-id='c542d52a' size-in-bits='64' id='88354f00'/>
    <qualified-type-def type-id='f6cf61b8' const='yes' id='dc9a0be8'/>
    <pointer-type-def type-id='dc9a0be8' size-in-bits='64' id='08808266'/>
    <qualified-type-def type-id='4e63ac6d' const='yes' id='795ff61d'/>
    <pointer-type-def type-id='795ff61d' size-in-bits='64' id='49109895'/>
    <qualified-type-def type-id='cb9b337f' const='yes' id='b546f46f'/>
    <pointer-type-def type-id='b546f46f' size-in-bits='64' id='a3b2889f'/>
    <qualified-type-def type-id='de89e67e' const='yes' id='9e7a096e'/>
    <pointer-type-def type-id='9e7a096e' size-in-bits='64' id='be1c960c'/>
    <qualified-type-def type-id='e81506ae' const='yes' id='5021c2be'/>
    <pointer-type-def type-id='5021c2be' size-in-bits='64' id='b9254efc'/>
    <pointer-type-def type-id='9bf9a666' size-in-bits='64' id='9aa84490'/>
    <pointer-type-def type-id='13019485' size-in-bits='64' id='2403b951'/>
    <qualified-type-def type-id='d06d07a9' const='yes' id='8595e159'/>
    <pointer-type-def type-id='8595e159' size-in-bits='64' id='bdf1e809'/>
    <qualified-type-def type-id='d1535524' const='yes' id='01161f74'/>
    <pointer-type-def type-id='01161f74' size-in-bits='64' id='13d360fa'/>
    <pointer-type-def type-id='a354e8fc' size-in-bits='64' id='ef356436'/>
    <pointer-type-def type-id='4dfab646' size-in-bits='64' id='61a2bbc0'/>
    <qualified-type-def type-id='e19372ec' const='yes' id='44e710bc'/>
    <pointer-type-def type-id='44e710bc' size-in-bits='64' id='0dbf1c22'/>
    <qualified-type-def type-id='0dbf1c22' const='yes' id='365ee92d'/>
    <pointer-type-def type-id='365ee92d' size-in-bits='64' id='9e68d605'/>
    <qualified-type-def type-id='37dbf234' const='yes' id='55c5eae4'/>
    <pointer-type-def type-id='55c5eae4' size-in-bits='64' id='d490a24a'/>
    <qualified-type-def type-id='774c880d' const='yes' id='6952531d'/>
    <pointer-type-def type-id='6952531d' size-in-bits='64' id='0398ff95'/>
    <qualified-type-def type-id='cfb08290' const='yes' id='22032460'/>
    <pointer-type-def type-id='22032460' size-in-bits='64' id='d4f2207e'/>
    <qualified-type-def type-id='71b9b91e' const='yes' id='10a7c28e'/>
    <pointer-type-def type-id='10a7c28e' size-in-bits='64' id='dc17682c'/>
    <qualified-type-def type-id='61887812' const='yes' id='5af88a62'/>
    <pointer-type-def type-id='5af88a62' size-in-bits='64' id='7d41af58'/>
    <pointer-type-def type-id='3dc33661' size-in-bits='64' id='a8c4509d'/>
    <qualified-type-def type-id='7d41af58' const='yes' id='75e37eeb'/>
    <pointer-type-def type-id='75e37eeb' size-in-bits='64' id='562089d3'/>
    <qualified-type-def type-id='a0e2e1d1' const='yes' id='3ee1ef61'/>
    <pointer-type-def type-id='3ee1ef61' size-in-bits='64' id='48abb311'/>
    <pointer-type-def type-id='24d5e073' size-in-bits='64' id='7e885997'/>
    <pointer-type-def type-id='5cfb3e87' size-in-bits='64' id='7f1c4bdb'/>
    <pointer-type-def type-id='36f4b093' size-in-bits='64' id='8a29fbdf'/>
    <pointer-type-def type-id='591657af' size-in-bits='64' id='e1b7525b'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='3ff5601b' size-in-bits='64' id='4aafb922'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='61bf4a7c' size-in-bits='64' id='1d44d47e'/>
    <pointer-type-def type-id='9a9ed201' size-in-bits='64' id='c60c7b25'/>
    <pointer-type-def type-id='3f077898' size-in-bits='64' id='bc3a915a'/>
    <pointer-type-def type-id='c9cf0075' size-in-bits='64' id='e5ea73f1'/>
    <pointer-type-def type-id='e5b9f01c' size-in-bits='64' id='aca8e046'/>
    <pointer-type-def type-id='e0231644' size-in-bits='64' id='7a70cc5e'/>
    <pointer-type-def type-id='ab1edeb1' size-in-bits='64' id='e38e0f9d'/>
    <pointer-type-def type-id='0faed8ca' size-in-bits='64' id='886a6f2c'/>
    <pointer-type-def type-id='38ca813f' size-in-bits='64' id='b4b3c02b'/>
    <pointer-type-def type-id='2ea97d28' size-in-bits='64' id='caa804f2'/>
    <pointer-type-def type-id='8bf7e0b0' size-in-bits='64' id='63efdbf2'/>
    <pointer-type-def type-id='29dcd4f9' size-in-bits='64' id='f0b4a05d'/>
    <pointer-type-def type-id='db7d07ef' size-in-bits='64' id='f02a5e83'/>
    <pointer-type-def type-id='f358d07d' size-in-bits='64' id='1cb323b1'/>
    <pointer-type-def type-id='54999cb1' size-in-bits='64' id='8d1f1645'/>
    <pointer-type-def type-id='7d2144f8' size-in-bits='64' id='b0b89bea'/>
    <pointer-type-def type-id='f13163d2' size-in-bits='64' id='dee9bed4'/>
    <pointer-type-def type-id='d547e644' size-in-bits='64' id='b2aa62f6'/>
    <pointer-type-def type-id='e02775b9' size-in-bits='64' id='70cc4a1d'/>
    <pointer-type-def type-id='ac7ee8ae' size-in-bits='64' id='78817348'/>
    <pointer-type-def type-id='ab79cc1b' size-in-bits='64' id='dadc508f'/>
    <pointer-type-def type-id='2f70b22a' size-in-bits='64' id='5925372c'/>
    <pointer-type-def type-id='62432855' size-in-bits='64' id='93a13421'/>
    <pointer-type-def type-id='0537dca4' size-in-bits='64' id='1b5e493e'/>
    <pointer-type-def type-id='00df5320' size-in-bits='64' id='75ecab6a'/>
    <pointer-type-def type-id='6af481e0' size-in-bits='64' id='d4f47efa'/>
    <pointer-type-def type-id='9efecf4b' size-in-bits='64' id='256bc057'/>
    <pointer-type-def type-id='247378a5' size-in-bits='64' id='cc2bbe39'/>
    <pointer-type-def type-id='82df08bd' size-in-bits='64' id='0d812f79'/>
    <pointer-type-def type-id='eb620286' size-in-bits='64' id='fb979b70'/>
    <pointer-type-def type-id='7b860b5f' size-in-bits='64' id='f19fc583'/>
    <pointer-type-def type-id='80b4f023' size-in-bits='64' id='a7f0c78f'/>
    <pointer-type-def type-id='a4873547' size-in-bits='64' id='81d8436b'/>
    <pointer-type-def type-id='3bd66ebc' size-in-bits='64' id='dd22057e'/>
    <pointer-type-def type-id='8433e4f5' size-in-bits='64' id='1647c041'/>
    <pointer-type-def type-id='5761d078' size-in-bits='64' id='196f21ba'/>
    <pointer-type-def type-id='1d1e4174' size-in-bits='64' id='27a5198e'/>
    <pointer-type-def type-id='0b2ce32e' size-in-bits='64' id='5525d510'/>
    <pointer-type-def type-id='a52c1111' size-in-bits='64' id='93c97b25'/>
    <pointer-type-def type-id='a99947b5' size-in-bits='64' id='f55af531'/>
    <pointer-type-def type-id='5b51f405' size-in-bits='64' id='29d9a2e9'/>
    <pointer-type-def type-id='ea2de0c2' size-in-bits='64' id='4d2c936c'/>
    <pointer-type-def type-id='39fe8b56' size-in-bits='64' id='53d2ee70'/>
    <pointer-type-def type-id='5774f6d2' size-in-bits='64' id='c987ed9c'/>
    <pointer-type-def type-id='dfc92ef6' size-in-bits='64' id='b8c57c68'/>
    <pointer-type-def type-id='87b435d3' size-in-bits='64' id='9a6a613f'/>
    <pointer-type-def type-id='72ca1d18' size-in-bits='64' id='1cb54ca2'/>
    <pointer-type-def type-id='85586513' size-in-bits='64' id='01dbf577'/>
    <pointer-type-def type-id='91bbe513' size-in-bits='64' id='fc1c6d67'/>
    <pointer-type-def type-id='11359a9b' size-in-bits='64' id='5fe0fc1f'/>
    <pointer-type-def type-id='9bd742ee' size-in-bits='64' id='6ff8cc80'/>
    <pointer-type-def type-id='4c0fe988' size-in-bits='64' id='c0f8b432'/>
    <pointer-type-def type-id='4ef055f9' size-in-bits='64' id='dd7f9d5d'/>
    <pointer-type-def type-id='aff5637b' size-in-bits='64' id='a9db16e7'/>
    <pointer-type-def type-id='059aa60f' size-in-bits='64' id='af5c374b'/>
    <pointer-type-def type-id='a94c9742' size-in-bits='64' id='db902f04'/>
    <pointer-type-def type-id='44494455' size-in-bits='64' id='7454ee01'/>
    <pointer-type-def type-id='95a0dfaf' size-in-bits='64' id='0ef363e3'/>
    <pointer-type-def type-id='e457ad3d' size-in-bits='64' id='cac0be11'/>
    <pointer-type-def type-id='8bae940b' size-in-bits='64' id='3c635f2f'/>
    <pointer-type-def type-id='0177bc0a' size-in-bits='64' id='d045d1bc'/>
    <pointer-type-def type-id='8fc0aef1' size-in-bits='64' id='039b3125'/>
    <pointer-type-def type-id='deea8fa2' size-in-bits='64' id='8ac85e6c'/>
    <pointer-type-def type-id='0328cd3b' size-in-bits='64' id='0e27efef'/>
    <pointer-type-def type-id='d48da361' size-in-bits='64' id='571843c5'/>
    <pointer-type-def type-id='6e88497b' size-in-bits='64' id='4fb9a84f'/>
    <pointer-type-def type-id='5922ef6e' size-in-bits='64' id='54568f70'/>
    <pointer-type-def type-id='5ebacc6e' size-in-bits='64' id='948e9878'/>
    <pointer-type-def type-id='375bf53e' size-in-bits='64' id='702ddbb0'/>
    <pointer-type-def type-id='7766f5ab' size-in-bits='64' id='d0639f47'/>
    <pointer-type-def type-id='7e296f77' size-in-bits='64' id='538ea573'/>
    <pointer-type-def type-id='2c5564c1' size-in-bits='64' id='0f886add'/>
    <pointer-type-def type-id='55c9f9be' size-in-bits='64' id='2882ac78'/>
    <pointer-type-def type-id='2364c799' size-in-bits='64' id='773dc485'/>
    <pointer-type-def type-id='d53785e2' size-in-bits='64' id='4ce333ac'/>
    <pointer-type-def type-id='89540e8e' size-in-bits='64' id='633fef80'/>
    <pointer-type-def type-id='15eded74' size-in-bits='64' id='630e2f6e'/>
    <pointer-type-def type-id='50b278bf' size-in-bits='64' id='17285fbb'/>
    <pointer-type-def type-id='41d10ce1' size-in-bits='64' id='3914ca75'/>
    <pointer-type-def type-id='829ea43c' size-in-bits='64' id='e961c5d6'/>
    <pointer-type-def type-id='8f3d3ebf' size-in-bits='64' id='ab6764fb'/>
    <pointer-type-def type-id='420e8957' size-in-bits='64' id='cf2ac92b'/>
    <pointer-type-def type-id='df51798d' size-in-bits='64' id='8b769991'/>
    <pointer-type-def type-id='172a16f3' size-in-bits='64' id='a75f1f97'/>
    <pointer-type-def type-id='d39d50f0' size-in-bits='64' id='1117d992'/>
    <pointer-type-def type-id='ca7749ad' size-in-bits='64' id='20afbab9'/>
    <pointer-type-def type-id='a0768c48' size-in-bits='64' id='d69d4bd2'/>
    <pointer-type-def type-id='09424a93' size-in-bits='64' id='d2c8c5df'/>
    <pointer-type-def type-id='c7d197d4' size-in-bits='64' id='612a1d06'/>
    <pointer-type-def type-id='9b3ae595' size-in-bits='64' id='c9e10171'/>
    <pointer-type-def type-id='4e93b613' size-in-bits='64' id='3b6c0d1f'/>
    <pointer-type-def type-id='f0e9e00b' size-in-bits='64' id='16518bff'/>
    <pointer-type-def type-id='8f92235e' size-in-bits='64' id='90421557'/>
    <pointer-type-def type-id='6d28f373' size-in-bits='64' id='2961c9fe'/>
    <pointer-type-def type-id='754667aa' size-in-bits='64' id='c0571a3f'/>
    <pointer-type-def type-id='ba8fe55d' size-in-bits='64' id='fa9b83c8'/>
    <pointer-type-def type-id='05a65c9e' size-in-bits='64' id='bb56d1c7'/>
    <pointer-type-def type-id='73a4078b' size-in-bits='64' id='ab08f50c'/>
    <pointer-type-def type-id='69a73b55' size-in-bits='64' id='01b8a27e'/>
    <pointer-type-def type-id='cc98f407' size-in-bits='64' id='546e5110'/>
    <pointer-type-def type-id='56c6fb06' size-in-bits='64' id='3f335865'/>
    <pointer-type-def type-id='97dd45ca' size-in-bits='64' id='c4c3e971'/>
    <pointer-type-def type-id='394f18d1' size-in-bits='64' id='af869b90'/>
    <pointer-type-def type-id='7a075167' size-in-bits='64' id='ea63bc6e'/>
    <pointer-type-def type-id='9f584d4f' size-in-bits='64' id='6cd56b58'/>
    <pointer-type-def type-id='045f95c3' size-in-bits='64' id='3be38e0e'/>
    <pointer-type-def type-id='3be38e0e' size-in-bits='64' id='6b38c2ac'/>
    <pointer-type-def type-id='55d5e6d5' size-in-bits='64' id='1c88a636'/>
    <pointer-type-def type-id='892189e8' size-in-bits='64' id='b82e36e5'/>
    <pointer-type-def type-id='9bac0939' size-in-bits='64' id='d611c5fc'/>
    <pointer-type-def type-id='93ce6a91' size-in-bits='64' id='4607a300'/>
    <pointer-type-def type-id='06f34790' size-in-bits='64' id='0e9cec31'/>
    <pointer-type-def type-id='4f810aa8' size-in-bits='64' id='77ec5f89'/>
    <pointer-type-def type-id='a6f4b1e8' size-in-bits='64' id='dfc84289'/>
    <pointer-type-def type-id='430cbd99' size-in-bits='64' id='6cf8d932'/>
    <pointer-type-def type-id='e1be1156' size-in-bits='64' id='b30f4bf1'/>
    <pointer-type-def type-id='1c6778bd' size-in-bits='64' id='95afdc32'/>
    <pointer-type-def type-id='d990f53c' size-in-bits='64' id='ed5fd2c7'/>
    <pointer-type-def type-id='27eab82c' size-in-bits='64' id='83b2b20f'/>
    <pointer-type-def type-id='593d15fa' size-in-bits='64' id='cee288b5'/>
    <pointer-type-def type-id='80e37180' size-in-bits='64' id='2e2544c7'/>
    <pointer-type-def type-id='e51e13a0' size-in-bits='64' id='12b69051'/>
    <pointer-type-def type-id='b33aa836' size-in-bits='64' id='667226ef'/>
    <pointer-type-def type-id='d3a6b53c' size-in-bits='64' id='826b357b'/>
    <pointer-type-def type-id='7658d0f4' size-in-bits='64' id='ee4bb711'/>
    <pointer-type-def type-id='75918639' size-in-bits='64' id='0366d32e'/>
    <pointer-type-def type-id='34cf847b' size-in-bits='64' id='2162619a'/>
    <pointer-type-def type-id='c4b27474' size-in-bits='64' id='b9fb7871'/>
    <pointer-type-def type-id='f13462a6' size-in-bits='64' id='aa3e534d'/>
    <pointer-type-def type-id='bd1c977a' size-in-bits='64' id='b1f2c0db'/>
    <pointer-type-def type-id='0a249d16' size-in-bits='64' id='f28898af'/>
    <pointer-type-def type-id='667a38d0' size-in-bits='64' id='30c78439'/>
    <pointer-type-def type-id='d9b82db9' size-in-bits='64' id='f7597ba2'/>
    <pointer-type-def type-id='b3f6a160' size-in-bits='64' id='4ab5bb9d'/>
    <pointer-type-def type-id='d652fe8e' size-in-bits='64' id='8fae98ed'/>
    <pointer-type-def type-id='427b22f9' size-in-bits='64' id='9a61f5ce'/>
    <pointer-type-def type-id='5dde08a2' size-in-bits='64' id='54535bdd'/>
    <pointer-type-def type-id='b3fb218d' size-in-bits='64' id='14ce4f1e'/>
    <pointer-type-def type-id='2734f07e' size-in-bits='64' id='348e2daf'/>
    <pointer-type-def type-id='9926fb33' size-in-bits='64' id='4f8be93a'/>
    <pointer-type-def type-id='f5c36fd4' size-in-bits='64' id='322f99c5'/>
    <pointer-type-def type-id='17be2253' size-in-bits='64' id='3540c1de'/>
    <pointer-type-def type-id='b18d28c0' size-in-bits='64' id='af61d737'/>
    <pointer-type-def type-id='72077bac' size-in-bits='64' id='82d925c3'/>
    <pointer-type-def type-id='ae7d5970' size-in-bits='64' id='cda56ae9'/>
    <pointer-type-def type-id='548eba69' size-in-bits='64' id='3549b538'/>
    <pointer-type-def type-id='3694395a' size-in-bits='64' id='ee9ffd23'/>
    <pointer-type-def type-id='ee9ffd23' size-in-bits='64' id='aedb552b'/>
    <pointer-type-def type-id='4b53ba0b' size-in-bits='64' id='bf8ec32e'/>
    <pointer-type-def type-id='9981eafb' size-in-bits='64' id='f0d241e8'/>
    <pointer-type-def type-id='85d951cf' size-in-bits='64' id='9afa88ec'/>
    <pointer-type-def type-id='9afa88ec' size-in-bits='64' id='be654fb2'/>
    <pointer-type-def type-id='e63973f8' size-in-bits='64' id='0d19671d'/>
    <pointer-type-def type-id='7f5acb75' size-in-bits='64' id='d691b328'/>
    <pointer-type-def type-id='a6ec1ca9' size-in-bits='64' id='7caf2462'/>
    <pointer-type-def type-id='0ba07af3' size-in-bits='64' id='bbe8c084'/>
    <pointer-type-def type-id='de2eb48b' size-in-bits='64' id='8abf491e'/>
    <pointer-type-def type-id='dc18b557' size-in-bits='64' id='08a27aae'/>
    <pointer-type-def type-id='f622ec0d' size-in-bits='64' id='c5f1e50c'/>
    <pointer-type-def type-id='c347393f' size-in-bits='64' id='c71ffaf2'/>
    <pointer-type-def type-id='59605af4' size-in-bits='64' id='c3f5c419'/>
    <pointer-type-def type-id='c3f5c419' size-in-bits='64' id='aee3dc49'/>
    <pointer-type-def type-id='fbbcca9c' size-in-bits='64' id='7ecd760b'/>
    <pointer-type-def type-id='964bb2f6' size-in-bits='64' id='7467a2bc'/>
    <pointer-type-def type-id='5305c61d' size-in-bits='64' id='ec73f38c'/>
    <pointer-type-def type-id='13ab6db7' size-in-bits='64' id='d11f1b9e'/>
    <pointer-type-def type-id='5ec44c4d' size-in-bits='64' id='4ad395f8'/>
    <pointer-type-def type-id='95631a44' size-in-bits='64' id='62f42c8f'/>
    <pointer-type-def type-id='e0a0ad9e' size-in-bits='64' id='5a03bfdf'/>
    <pointer-type-def type-id='76fa4be6' size-in-bits='64' id='ded37e39'/>
    <pointer-type-def type-id='116e8430' size-in-bits='64' id='a7cc6911'/>
    <pointer-type-def type-id='ce1f8e47' size-in-bits='64' id='c0a39734'/>
    <pointer-type-def type-id='7a2e8aaf' size-in-bits='64' id='0b67de50'/>
    <pointer-type-def type-id='446eb54e' size-in-bits='64' id='175e6e81'/>
    <pointer-type-def type-id='f537fa9f' size-in-bits='64' id='0ccebc7c'/>
    <pointer-type-def type-id='7b41ee15' size-in-bits='64' id='a9b2599e'/>
    <pointer-type-def type-id='6b8879f8' size-in-bits='64' id='f9a6f48b'/>
    <pointer-type-def type-id='7fc1a082' size-in-bits='64' id='279f13bb'/>
    <pointer-type-def type-id='279f13bb' size-in-bits='64' id='f06bcd43'/>
    <pointer-type-def type-id='ba62fcb3' size-in-bits='64' id='c03365d0'/>
    <pointer-type-def type-id='7a212715' size-in-bits='64' id='e2a9238c'/>
    <pointer-type-def type-id='bd8b79b5' size-in-bits='64' id='af459408'/>
    <pointer-type-def type-id='d919e9df' size-in-bits='64' id='838599b8'/>
    <pointer-type-def type-id='84eca21e' size-in-bits='64' id='d8850017'/>
    <pointer-type-def type-id='823a95b7' size-in-bits='64' id='bad33b38'/>
    <pointer-type-def type-id='fc5986bf' size-in-bits='64' id='582e5646'/>
    <pointer-type-def type-id='81bd4be4' size-in-bits='64' id='72cb3b5d'/>
    <pointer-type-def type-id='da6f0df4' size-in-bits='64' id='02546971'/>
    <pointer-type-def type-id='744146f9' size-in-bits='64' id='3bd062e0'/>
    <pointer-type-def type-id='063a6232' size-in-bits='64' id='8003fdb0'/>
    <pointer-type-def type-id='550bbf9d' size-in-bits='64' id='8003fdb1'/>
    <pointer-type-def type-id='c479cf5c' size-in-bits='64' id='0db2ca13'/>
    <pointer-type-def type-id='d4091dd0' size-in-bits='64' id='6919d2c9'/>
    <pointer-type-def type-id='6615cea9' size-in-bits='64' id='739fc2c6'/>
    <pointer-type-def type-id='810dfee0' size-in-bits='64' id='1bf64c43'/>
    <pointer-type-def type-id='9b0d132e' size-in-bits='64' id='8742a837'/>
    <pointer-type-def type-id='b1b8ebbf' size-in-bits='64' id='d0f6facc'/>
    <pointer-type-def type-id='889a17ac' size-in-bits='64' id='77041f85'/>
    <pointer-type-def type-id='8e1b7978' size-in-bits='64' id='adf10667'/>
    <pointer-type-def type-id='5f26bae8' size-in-bits='64' id='50d3b501'/>
    <pointer-type-def type-id='5a3a2f25' size-in-bits='64' id='65d5e63c'/>
    <pointer-type-def type-id='99119e90' size-in-bits='64' id='1ca3d05b'/>
    <pointer-type-def type-id='74075d8f' size-in-bits='64' id='53618ed0'/>
    <pointer-type-def type-id='6669a4ab' size-in-bits='64' id='76e368c8'/>
    <pointer-type-def type-id='0b3b2644' size-in-bits='64' id='8e0bb87f'/>
    <pointer-type-def type-id='ead5510e' size-in-bits='64' id='3f2344e7'/>
    <pointer-type-def type-id='51c8932f' size-in-bits='64' id='da041e90'/>
    <pointer-type-def type-id='14aba679' size-in-bits='64' id='978e849a'/>
    <pointer-type-def type-id='e6e6387b' size-in-bits='64' id='d073e77e'/>
    <pointer-type-def type-id='c511fa93' size-in-bits='64' id='11ce16c4'/>
    <pointer-type-def type-id='02de7a14' size-in-bits='64' id='86a3d479'/>
    <pointer-type-def type-id='ac6864bf' size-in-bits='64' id='303ddb6a'/>
    <pointer-type-def type-id='ce7c2305' size-in-bits='64' id='840b292e'/>
    <pointer-type-def type-id='b5cd3070' size-in-bits='64' id='cd23fb71'/>
    <pointer-type-def type-id='cd23fb71' size-in-bits='64' id='4aa4b041'/>
    <pointer-type-def type-id='0bafb9cd' size-in-bits='64' id='7251961a'/>
    <pointer-type-def type-id='edcad8c8' size-in-bits='64' id='5df61d1b'/>
    <pointer-type-def type-id='82c61586' size-in-bits='64' id='2156f4df'/>
    <pointer-type-def type-id='8148cf02' size-in-bits='64' id='81195ce7'/>
    <pointer-type-def type-id='227ab742' size-in-bits='64' id='606a23fd'/>
    <pointer-type-def type-id='30332760' size-in-bits='64' id='7c4a7d0f'/>
    <pointer-type-def type-id='c8d8b2f2' size-in-bits='64' id='ec7c67d7'/>
    <pointer-type-def type-id='dbf6eeb1' size-in-bits='64' id='8740a8f2'/>
    <pointer-type-def type-id='9a153392' size-in-bits='64' id='2aca1f07'/>
    <pointer-type-def type-id='222eb306' size-in-bits='64' id='67e68261'/>
    <pointer-type-def type-id='d40d5fc9' size-in-bits='64' id='8360c0d6'/>
    <pointer-type-def type-id='89b7fc48' size-in-bits='64' id='855a4a8b'/>
    <pointer-type-def type-id='d615bfe8' size-in-bits='64' id='ae4259dd'/>
    <pointer-type-def type-id='8035d509' size-in-bits='64' id='fe3bb9c0'/>
    <pointer-type-def type-id='84364805' size-in-bits='64' id='767fe688'/>
    <pointer-type-def type-id='edc5f473' size-in-bits='64' id='dab04c8c'/>
    <pointer-type-def type-id='dab04c8c' size-in-bits='64' id='e988a952'/>
    <pointer-type-def type-id='e85352fa' size-in-bits='64' id='232961e7'/>
    <pointer-type-def type-id='5f287804' size-in-bits='64' id='4eba0a91'/>
    <pointer-type-def type-id='f6cf61b8' size-in-bits='64' id='9ebc6977'/>
    <pointer-type-def type-id='4e63ac6d' size-in-bits='64' id='d06efe00'/>
    <pointer-type-def type-id='83648b56' size-in-bits='64' id='ea743617'/>
    <pointer-type-def type-id='43136ea4' size-in-bits='64' id='ceb896df'/>
    <pointer-type-def type-id='cb9b337f' size-in-bits='64' id='b7cf3fd0'/>
    <pointer-type-def type-id='16388046' size-in-bits='64' id='010ec860'/>
    <pointer-type-def type-id='b7cf3fd0' size-in-bits='64' id='5541b68e'/>
    <pointer-type-def type-id='de89e67e' size-in-bits='64' id='3f738b83'/>
    <pointer-type-def type-id='e81506ae' size-in-bits='64' id='de575bcb'/>
    <pointer-type-def type-id='47dca04d' size-in-bits='64' id='b263ae30'/>
    <pointer-type-def type-id='b6f65d9f' size-in-bits='64' id='a06ab1d0'/>
    <pointer-type-def type-id='26cba4e6' size-in-bits='64' id='e6982f07'/>
    <pointer-type-def type-id='d9c5ae7e' size-in-bits='64' id='16bf2737'/>
    <pointer-type-def type-id='7b1b22d7' size-in-bits='64' id='7e1b2b26'/>
    <pointer-type-def type-id='da48ead8' size-in-bits='64' id='5ac0ef8d'/>
    <pointer-type-def type-id='d06d07a9' size-in-bits='64' id='589c1482'/>
    <pointer-type-def type-id='d1535524' size-in-bits='64' id='fa46a199'/>
    <pointer-type-def type-id='c8818b7b' size-in-bits='64' id='d1551efb'/>
    <pointer-type-def type-id='179c4019' size-in-bits='64' id='5f6cdd06'/>
    <pointer-type-def type-id='9d6f6b51' size-in-bits='64' id='676ca82e'/>
    <pointer-type-def type-id='e19372ec' size-in-bits='64' id='515f0e2f'/>
    <pointer-type-def type-id='a544f9f2' size-in-bits='64' id='48fdffc4'/>
    <qualified-type-def type-id='515f0e2f' const='yes' id='159b523c'/>
    <pointer-type-def type-id='159b523c' size-in-bits='64' id='198238a2'/>
    <pointer-type-def type-id='515f0e2f' size-in-bits='64' id='1da311df'/>
    <pointer-type-def type-id='37dbf234' size-in-bits='64' id='6373dec1'/>
    <pointer-type-def type-id='435fa7b0' size-in-bits='64' id='35f02fa5'/>
    <pointer-type-def type-id='35f02fa5' size-in-bits='64' id='781ade1d'/>
    <pointer-type-def type-id='774c880d' size-in-bits='64' id='a4b943d6'/>
    <pointer-type-def type-id='cfb08290' size-in-bits='64' id='dc935e19'/>
    <pointer-type-def type-id='307905cd' size-in-bits='64' id='d5ea3f52'/>
    <pointer-type-def type-id='71b9b91e' size-in-bits='64' id='1059b4c5'/>
    <pointer-type-def type-id='09d29a65' size-in-bits='64' id='0b90fb74'/>
    <pointer-type-def type-id='ef11bde3' size-in-bits='64' id='792e0ab4'/>
    <pointer-type-def type-id='711504b3' size-in-bits='64' id='059ac90a'/>
    <pointer-type-def type-id='6999761d' size-in-bits='64' id='324491fc'/>
    <pointer-type-def type-id='2a8bbf89' size-in-bits='64' id='3b839962'/>
    <pointer-type-def type-id='5e97634c' size-in-bits='64' id='3b839961'/>
    <pointer-type-def type-id='61887812' size-in-bits='64' id='c0f2f697'/>
    <qualified-type-def type-id='c0f2f697' const='yes' id='bbf77cc4'/>
    <pointer-type-def type-id='bbf77cc4' size-in-bits='64' id='d499aaaa'/>
    <pointer-type-def type-id='ac810a52' size-in-bits='64' id='942ecb69'/>
    <pointer-type-def type-id='ce435d78' size-in-bits='64' id='b1684335'/>
    <pointer-type-def type-id='6972757e' size-in-bits='64' id='195a4e57'/>
    <pointer-type-def type-id='a0e2e1d1' size-in-bits='64' id='4c716014'/>
    <pointer-type-def type-id='9b7a7418' size-in-bits='64' id='6ee08fdf'/>
    <pointer-type-def type-id='692510eb' size-in-bits='64' id='ca817790'/>
    <pointer-type-def type-id='255a06c4' size-in-bits='64' id='b026a2d9'/>
    <pointer-type-def type-id='f3a75795' size-in-bits='64' id='27b1c91a'/>
    <pointer-type-def type-id='05819d75' size-in-bits='64' id='dcf79dd0'/>
    <pointer-type-def type-id='2205b6b3' size-in-bits='64' id='bd37b060'/>
    <pointer-type-def type-id='58eb7d32' size-in-bits='64' id='86d6f087'/>
    <pointer-type-def type-id='dde268e4' size-in-bits='64' id='5182aa51'/>
    <pointer-type-def type-id='7f1393b2' size-in-bits='64' id='e9dc1ca4'/>
    <pointer-type-def type-id='00a2ba91' size-in-bits='64' id='a4ee35ac'/>
    <pointer-type-def type-id='4daa51a6' size-in-bits='64' id='f436e700'/>
    <pointer-type-def type-id='6f0cdf7d' size-in-bits='64' id='3f602eb1'/>
    <pointer-type-def type-id='96ffcec3' size-in-bits='64' id='f9b07abf'/>
    <pointer-type-def type-id='57966305' size-in-bits='64' id='705be2a1'/>
    <pointer-type-def type-id='f2427cbb' size-in-bits='64' id='5e6f2837'/>
    <pointer-type-def type-id='acfd4bde' size-in-bits='64' id='1c1f63b8'/>
    <pointer-type-def type-id='e11540f5' size-in-bits='64' id='1a959011'/>
    <pointer-type-def type-id='cf9df73c' size-in-bits='64' id='fee36b86'/>
    <pointer-type-def type-id='d8fbd4f4' size-in-bits='64' id='22f4daf6'/>
    <pointer-type-def type-id='26163839' size-in-bits='64' id='00fa349d'/>
    <pointer-type-def type-id='5a1299f6' size-in-bits='64' id='43300b58'/>
    <pointer-type-def type-id='c130f864' size-in-bits='64' id='7674170e'/>
    <pointer-type-def type-id='0d7d50a2' size-in-bits='64' id='18579b34'/>
    <pointer-type-def type-id='49979709' size-in-bits='64' id='b420d8fd'/>
    <pointer-type-def type-id='9d981561' size-in-bits='64' id='63373ec5'/>
    <pointer-type-def type-id='6255b0a3' size-in-bits='64' id='706f21e7'/>
    <pointer-type-def type-id='ab860197' size-in-bits='64' id='0e251e53'/>
    <pointer-type-def type-id='601212d7' size-in-bits='64' id='ebbd295b'/>
    <pointer-type-def type-id='984d830a' size-in-bits='64' id='0a771b0c'/>
    <pointer-type-def type-id='58a3a52a' size-in-bits='64' id='bd35fe14'/>
    <pointer-type-def type-id='e7c2abac' size-in-bits='64' id='fc993486'/>
    <pointer-type-def type-id='71c4f897' size-in-bits='64' id='ff2c68a3'/>
    <pointer-type-def type-id='b745fca3' size-in-bits='64' id='65a2c79f'/>
    <pointer-type-def type-id='baf60e2e' size-in-bits='64' id='81c63970'/>
    <pointer-type-def type-id='5c909977' size-in-bits='64' id='aec3ea03'/>
    <pointer-type-def type-id='eafcc4cd' size-in-bits='64' id='c77b1d99'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='f440d851' size-in-bits='64' id='b585dee5'/>
    <pointer-type-def type-id='c039af2e' size-in-bits='64' id='debb4ee8'/>
    <pointer-type-def type-id='65c9a2a8' size-in-bits='64' id='1f6ac5aa'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='621ee3a9' size-in-bits='64' id='0c75d1cd'/>
    <pointer-type-def type-id='ed5027ba' size-in-bits='64' id='a9773984'/>
    <pointer-type-def type-id='372c10fc' size-in-bits='64' id='71b26e6e'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <class-decl name='ulna_buffer' is-struct='yes' visibility='default' is-declaration-only='yes' id='10e48c98'/>
    <class-decl name='ulna_compiler' is-struct='yes' visibility='default' is-declaration-only='yes' id='c8a9c387'/>
    <class-decl name='ulna_generator' is-struct='yes' visibility='default' is-declaration-only='yes' id='fb04abb3'/>
    <class-decl name='ulna_graph' is-struct='yes' visibility='default' is-declaration-only='yes' id='6aea2fd6'/>
    <class-decl name='ulna_interruption' is-struct='yes' visibility='default' is-declaration-only='yes' id='cc1ab1e1'/>
    <class-decl name='ulna_job' is-struct='yes' visibility='default' is-declaration-only='yes' id='6b53a3c1'/>
    <class-decl name='ulna_kv_cache' is-struct='yes' visibility='default' is-declaration-only='yes' id='964bb2f6'/>
    <class-decl name='ulna_model' is-struct='yes' visibility='default' is-declaration-only='yes' id='8ec073bb'/>
    <class-decl name='ulna_queue' is-struct='yes' visibility='default' is-declaration-only='yes' id='077824d9'/>
    <class-decl name='ulna_runtime' is-struct='yes' visibility='default' is-declaration-only='yes' id='ea90e916'/>
    <class-decl name='ulna_session' is-struct='yes' visibility='default' is-declaration-only='yes' id='84807262'/>
    <class-decl name='ulna_storage' is-struct='yes' visibility='default' is-declaration-only='yes' id='c8818b7b'/>
    <class-decl name='ulna_thread_pool' is-struct='yes' visibility='default' is-declaration-only='yes' id='07e1a1b5'/>
    <class-decl name='ulna_workers' is-struct='yes' visibility='default' is-declaration-only='yes' id='6f636bf9'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='abi_ulna_buffer_create' type-id='78817348' mangled-name='abi_ulna_buffer_create' visibility='default' elf-symbol-id='abi_ulna_buffer_create'/>
    <var-decl name='abi_ulna_buffer_describe' type-id='10b0f327' mangled-name='abi_ulna_buffer_describe' visibility='default' elf-symbol-id='abi_ulna_buffer_describe'/>
    <var-decl name='abi_ulna_buffer_import' type-id='70cc4a1d' mangled-name='abi_ulna_buffer_import' visibility='default' elf-symbol-id='abi_ulna_buffer_import'/>
    <var-decl name='abi_ulna_buffer_map' type-id='196f21ba' mangled-name='abi_ulna_buffer_map' visibility='default' elf-symbol-id='abi_ulna_buffer_map'/>
    <var-decl name='abi_ulna_buffer_read' type-id='5525d510' mangled-name='abi_ulna_buffer_read' visibility='default' elf-symbol-id='abi_ulna_buffer_read'/>
    <var-decl name='abi_ulna_buffer_release' type-id='5e6f2837' mangled-name='abi_ulna_buffer_release' visibility='default' elf-symbol-id='abi_ulna_buffer_release'/>
    <var-decl name='abi_ulna_buffer_unmap' type-id='27a5198e' mangled-name='abi_ulna_buffer_unmap' visibility='default' elf-symbol-id='abi_ulna_buffer_unmap'/>
    <var-decl name='abi_ulna_buffer_view' type-id='1647c041' mangled-name='abi_ulna_buffer_view' visibility='default' elf-symbol-id='abi_ulna_buffer_view'/>
    <var-decl name='abi_ulna_buffer_write' type-id='5525d510' mangled-name='abi_ulna_buffer_write' visibility='default' elf-symbol-id='abi_ulna_buffer_write'/>
    <var-decl name='abi_ulna_fit_picture' type-id='1cb323b1' mangled-name='abi_ulna_fit_picture' visibility='default' elf-symbol-id='abi_ulna_fit_picture'/>
    <var-decl name='abi_ulna_format_name' type-id='8f576f9b' mangled-name='abi_ulna_format_name' visibility='default' elf-symbol-id='abi_ulna_format_name'/>
    <var-decl name='abi_ulna_format_operator' type-id='42886ce9' mangled-name='abi_ulna_format_operator' visibility='default' elf-symbol-id='abi_ulna_format_operator'/>
    <var-decl name='abi_ulna_generator_begin' type-id='c987ed9c' mangled-name='abi_ulna_generator_begin' visibility='default' elf-symbol-id='abi_ulna_generator_begin'/>
    <var-decl name='abi_ulna_generator_cancel' type-id='22f4daf6' mangled-name='abi_ulna_generator_cancel' visibility='default' elf-symbol-id='abi_ulna_generator_cancel'/>
    <var-decl name='abi_ulna_generator_condition' type-id='29d9a2e9' mangled-name='abi_ulna_generator_condition' visibility='default' elf-symbol-id='abi_ulna_generator_condition'/>
    <var-decl name='abi_ulna_generator_create' type-id='cac0be11' mangled-name='abi_ulna_generator_create' visibility='default' elf-symbol-id='abi_ulna_generator_create'/>
    <var-decl name='abi_ulna_generator_describe' type-id='5acf0a39' mangled-name='abi_ulna_generator_describe' visibility='default' elf-symbol-id='abi_ulna_generator_describe'/>
    <var-decl name='abi_ulna_generator_feed' type-id='53d2ee70' mangled-name='abi_ulna_generator_feed' visibility='default' elf-symbol-id='abi_ulna_generator_feed'/>
    <var-decl name='abi_ulna_generator_load' type-id='4d2c936c' mangled-name='abi_ulna_generator_load' visibility='default' elf-symbol-id='abi_ulna_generator_load'/>
    <var-decl name='abi_ulna_generator_next' type-id='b8c57c68' mangled-name='abi_ulna_generator_next' visibility='default' elf-symbol-id='abi_ulna_generator_next'/>
    <var-decl name='abi_ulna_generator_release' type-id='22f4daf6' mangled-name='abi_ulna_generator_release' visibility='default' elf-symbol-id='abi_ulna_generator_release'/>
    <var-decl name='abi_ulna_generator_save' type-id='dadc508f' mangled-name='abi_ulna_generator_save' visibility='default' elf-symbol-id='abi_ulna_generator_save'/>
    <var-decl name='abi_ulna_generator_session' type-id='010ec860' mangled-name='abi_ulna_generator_session' visibility='default' elf-symbol-id='abi_ulna_generator_session'/>
    <var-decl name='abi_ulna_generator_truncate' type-id='9a6a613f' mangled-name='abi_ulna_generator_truncate' visibility='default' elf-symbol-id='abi_ulna_generator_truncate'/>
    <var-decl name='abi_ulna_graph_accept_pixels' type-id='a9db16e7' mangled-name='abi_ulna_graph_accept_pixels' visibility='default' elf-symbol-id='abi_ulna_graph_accept_pixels'/>
    <var-decl name='abi_ulna_graph_add_constant' type-id='dd7f9d5d' mangled-name='abi_ulna_graph_add_constant' visibility='default' elf-symbol-id='abi_ulna_graph_add_constant'/>
    <var-decl name='abi_ulna_graph_add_input' type-id='dd7f9d5d' mangled-name='abi_ulna_graph_add_input' visibility='default' elf-symbol-id='abi_ulna_graph_add_input'/>
    <var-decl name='abi_ulna_graph_add_metadata' type-id='fc1c6d67' mangled-name='abi_ulna_graph_add_metadata' visibility='default' elf-symbol-id='abi_ulna_graph_add_metadata'/>
    <var-decl name='abi_ulna_graph_add_node' type-id='6ff8cc80' mangled-name='abi_ulna_graph_add_node' visibility='default' elf-symbol-id='abi_ulna_graph_add_node'/>
    <var-decl name='abi_ulna_graph_add_output' type-id='7454ee01' mangled-name='abi_ulna_graph_add_output' visibility='default' elf-symbol-id='abi_ulna_graph_add_output'/>
    <var-decl name='abi_ulna_graph_add_signature' type-id='01dbf577' mangled-name='abi_ulna_graph_add_signature' visibility='default' elf-symbol-id='abi_ulna_graph_add_signature'/>
    <var-decl name='abi_ulna_graph_add_subgraph' type-id='db902f04' mangled-name='abi_ulna_graph_add_subgraph' visibility='default' elf-symbol-id='abi_ulna_graph_add_subgraph'/>
    <var-decl name='abi_ulna_graph_add_tensor' type-id='dd7f9d5d' mangled-name='abi_ulna_graph_add_tensor' visibility='default' elf-symbol-id='abi_ulna_graph_add_tensor'/>
    <var-decl name='abi_ulna_graph_add_variable' type-id='c0f8b432' mangled-name='abi_ulna_graph_add_variable' visibility='default' elf-symbol-id='abi_ulna_graph_add_variable'/>
    <var-decl name='abi_ulna_graph_compile' type-id='93a13421' mangled-name='abi_ulna_graph_compile' visibility='default' elf-symbol-id='abi_ulna_graph_compile'/>
    <var-decl name='abi_ulna_graph_create' type-id='571843c5' mangled-name='abi_ulna_graph_create' visibility='default' elf-symbol-id='abi_ulna_graph_create'/>
    <var-decl name='abi_ulna_graph_detector_kind' type-id='f0b4a05d' mangled-name='abi_ulna_graph_detector_kind' visibility='default' elf-symbol-id='abi_ulna_graph_detector_kind'/>
    <var-decl name='abi_ulna_graph_find_counterpart' type-id='63efdbf2' mangled-name='abi_ulna_graph_find_counterpart' visibility='default' elf-symbol-id='abi_ulna_graph_find_counterpart'/>
    <var-decl name='abi_ulna_graph_first_node' type-id='bdf88a00' mangled-name='abi_ulna_graph_first_node' visibility='default' elf-symbol-id='abi_ulna_graph_first_node'/>
    <var-decl name='abi_ulna_graph_format' type-id='0a69b88d' mangled-name='abi_ulna_graph_format' visibility='default' elf-symbol-id='abi_ulna_graph_format'/>
    <var-decl name='abi_ulna_graph_input' type-id='48fdffc4' mangled-name='abi_ulna_graph_input' visibility='default' elf-symbol-id='abi_ulna_graph_input'/>
    <var-decl name='abi_ulna_graph_input_count' type-id='bc3a915a' mangled-name='abi_ulna_graph_input_count' visibility='default' elf-symbol-id='abi_ulna_graph_input_count'/>
    <var-decl name='abi_ulna_graph_load' type-id='b0b89bea' mangled-name='abi_ulna_graph_load' visibility='default' elf-symbol-id='abi_ulna_graph_load'/>
    <var-decl name='abi_ulna_graph_load_memory' type-id='ab6764fb' mangled-name='abi_ulna_graph_load_memory' visibility='default' elf-symbol-id='abi_ulna_graph_load_memory'/>
    <var-decl name='abi_ulna_graph_metadata' type-id='f9196fff' mangled-name='abi_ulna_graph_metadata' visibility='default' elf-symbol-id='abi_ulna_graph_metadata'/>
    <var-decl name='abi_ulna_graph_output' type-id='48fdffc4' mangled-name='abi_ulna_graph_output' visibility='default' elf-symbol-id='abi_ulna_graph_output'/>
    <var-decl name='abi_ulna_graph_output_count' type-id='bc3a915a' mangled-name='abi_ulna_graph_output_count' visibility='default' elf-symbol-id='abi_ulna_graph_output_count'/>
    <var-decl name='abi_ulna_graph_output_name' type-id='dd6e37af' mangled-name='abi_ulna_graph_output_name' visibility='default' elf-symbol-id='abi_ulna_graph_output_name'/>
    <var-decl name='abi_ulna_graph_quantize' type-id='1b5e493e' mangled-name='abi_ulna_graph_quantize' visibility='default' elf-symbol-id='abi_ulna_graph_quantize'/>
    <var-decl name='abi_ulna_graph_read_class_names' type-id='1cb54ca2' mangled-name='abi_ulna_graph_read_class_names' visibility='default' elf-symbol-id='abi_ulna_graph_read_class_names'/>
    <var-decl name='abi_ulna_graph_release' type-id='00fa349d' mangled-name='abi_ulna_graph_release' visibility='default' elf-symbol-id='abi_ulna_graph_release'/>
    <var-decl name='abi_ulna_graph_save' type-id='5925372c' mangled-name='abi_ulna_graph_save' visibility='default' elf-symbol-id='abi_ulna_graph_save'/>
    <var-decl name='abi_ulna_graph_set_input_hint' type-id='af5c374b' mangled-name='abi_ulna_graph_set_input_hint' visibility='default' elf-symbol-id='abi_ulna_graph_set_input_hint'/>
    <var-decl name='abi_ulna_graph_set_input_shape' type-id='af5c374b' mangled-name='abi_ulna_graph_set_input_shape' visibility='default' elf-symbol-id='abi_ulna_graph_set_input_shape'/>
    <var-decl name='abi_ulna_graph_subgraph' type-id='106c7f44' mangled-name='abi_ulna_graph_subgraph' visibility='default' elf-symbol-id='abi_ulna_graph_subgraph'/>
    <var-decl name='abi_ulna_graph_subgraph_count' type-id='bc3a915a' mangled-name='abi_ulna_graph_subgraph_count' visibility='default' elf-symbol-id='abi_ulna_graph_subgraph_count'/>
    <var-decl name='abi_ulna_graph_tensor' type-id='48fdffc4' mangled-name='abi_ulna_graph_tensor' visibility='default' elf-symbol-id='abi_ulna_graph_tensor'/>
    <var-decl name='abi_ulna_graph_tensor_count' type-id='bc3a915a' mangled-name='abi_ulna_graph_tensor_count' visibility='default' elf-symbol-id='abi_ulna_graph_tensor_count'/>
    <var-decl name='abi_ulna_graph_unpack_files' type-id='5fe0fc1f' mangled-name='abi_ulna_graph_unpack_files' visibility='default' elf-symbol-id='abi_ulna_graph_unpack_files'/>
    <var-decl name='abi_ulna_graph_variable_kind' type-id='612a1d06' mangled-name='abi_ulna_graph_variable_kind' visibility='default' elf-symbol-id='abi_ulna_graph_variable_kind'/>
    <var-decl name='abi_ulna_graph_write' type-id='75ecab6a' mangled-name='abi_ulna_graph_write' visibility='default' elf-symbol-id='abi_ulna_graph_write'/>
    <var-decl name='abi_ulna_graph_write_dot' type-id='f436e700' mangled-name='abi_ulna_graph_write_dot' visibility='default' elf-symbol-id='abi_ulna_graph_write_dot'/>
    <var-decl name='abi_ulna_is_interrupted' type-id='822449e7' mangled-name='abi_ulna_is_interrupted' visibility='default' elf-symbol-id='abi_ulna_is_interrupted'/>
    <var-decl name='abi_ulna_job_cancel' type-id='43300b58' mangled-name='abi_ulna_job_cancel' visibility='default' elf-symbol-id='abi_ulna_job_cancel'/>
    <var-decl name='abi_ulna_job_is_done' type-id='0991f691' mangled-name='abi_ulna_job_is_done' visibility='default' elf-symbol-id='abi_ulna_job_is_done'/>
    <var-decl name='abi_ulna_job_release' type-id='43300b58' mangled-name='abi_ulna_job_release' visibility='default' elf-symbol-id='abi_ulna_job_release'/>
    <var-decl name='abi_ulna_job_wait' type-id='0ef363e3' mangled-name='abi_ulna_job_wait' visibility='default' elf-symbol-id='abi_ulna_job_wait'/>
    <var-decl name='abi_ulna_model_edge' type-id='4195741d' mangled-name='abi_ulna_model_edge' visibility='default' elf-symbol-id='abi_ulna_model_edge'/>
    <var-decl name='abi_ulna_model_edge_count' type-id='e5ea73f1' mangled-name='abi_ulna_model_edge_count' visibility='default' elf-symbol-id='abi_ulna_model_edge_count'/>
    <var-decl name='abi_ulna_model_graph' type-id='7758223d' mangled-name='abi_ulna_model_graph' visibility='default' elf-symbol-id='abi_ulna_model_graph'/>
    <var-decl name='abi_ulna_model_measure_peak' type-id='7e885997' mangled-name='abi_ulna_model_measure_peak' visibility='default' elf-symbol-id='abi_ulna_model_measure_peak'/>
    <var-decl name='abi_ulna_model_open' type-id='dee9bed4' mangled-name='abi_ulna_model_open' visibility='default' elf-symbol-id='abi_ulna_model_open'/>
    <var-decl name='abi_ulna_model_open_memory' type-id='cf2ac92b' mangled-name='abi_ulna_model_open_memory' visibility='default' elf-symbol-id='abi_ulna_model_open_memory'/>
    <var-decl name='abi_ulna_model_release' type-id='7674170e' mangled-name='abi_ulna_model_release' visibility='default' elf-symbol-id='abi_ulna_model_release'/>
    <var-decl name='abi_ulna_model_signature_count' type-id='e5ea73f1' mangled-name='abi_ulna_model_signature_count' visibility='default' elf-symbol-id='abi_ulna_model_signature_count'/>
    <var-decl name='abi_ulna_model_signature_name' type-id='3d97be7c' mangled-name='abi_ulna_model_signature_name' visibility='default' elf-symbol-id='abi_ulna_model_signature_name'/>
    <var-decl name='abi_ulna_model_step' type-id='61a2bbc0' mangled-name='abi_ulna_model_step' visibility='default' elf-symbol-id='abi_ulna_model_step'/>
    <var-decl name='abi_ulna_model_step_count' type-id='e5ea73f1' mangled-name='abi_ulna_model_step_count' visibility='default' elf-symbol-id='abi_ulna_model_step_count'/>
    <var-decl name='abi_ulna_model_step_of' type-id='ef356436' mangled-name='abi_ulna_model_step_of' visibility='default' elf-symbol-id='abi_ulna_model_step_of'/>
    <var-decl name='abi_ulna_model_why_no_generator' type-id='048fad7e' mangled-name='abi_ulna_model_why_no_generator' visibility='default' elf-symbol-id='abi_ulna_model_why_no_generator'/>
    <var-decl name='abi_ulna_op_at' type-id='f02a5e83' mangled-name='abi_ulna_op_at' visibility='default' elf-symbol-id='abi_ulna_op_at'/>
    <var-decl name='abi_ulna_op_attr' type-id='e8242b65' mangled-name='abi_ulna_op_attr' visibility='default' elf-symbol-id='abi_ulna_op_attr'/>
    <var-decl name='abi_ulna_op_name' type-id='36b5e028' mangled-name='abi_ulna_op_name' visibility='default' elf-symbol-id='abi_ulna_op_name'/>
    <var-decl name='abi_ulna_plan_validate' type-id='d4f47efa' mangled-name='abi_ulna_plan_validate' visibility='default' elf-symbol-id='abi_ulna_plan_validate'/>
    <var-decl name='abi_ulna_planner_compact' type-id='15c5fabc' mangled-name='abi_ulna_planner_compact' visibility='default' elf-symbol-id='abi_ulna_planner_compact'/>
    <var-decl name='abi_ulna_planner_without_reuse' type-id='15c5fabc' mangled-name='abi_ulna_planner_without_reuse' visibility='default' elf-symbol-id='abi_ulna_planner_without_reuse'/>
    <var-decl name='abi_ulna_precision_name' type-id='e4c07361' mangled-name='abi_ulna_precision_name' visibility='default' elf-symbol-id='abi_ulna_precision_name'/>
    <var-decl name='abi_ulna_queue_create' type-id='256bc057' mangled-name='abi_ulna_queue_create' visibility='default' elf-symbol-id='abi_ulna_queue_create'/>
    <var-decl name='abi_ulna_queue_release' type-id='18579b34' mangled-name='abi_ulna_queue_release' visibility='default' elf-symbol-id='abi_ulna_queue_release'/>
    <var-decl name='abi_ulna_queue_submit' type-id='039b3125' mangled-name='abi_ulna_queue_submit' visibility='default' elf-symbol-id='abi_ulna_queue_submit'/>
    <var-decl name='abi_ulna_runtime_backend_count' type-id='aca8e046' mangled-name='abi_ulna_runtime_backend_count' visibility='default' elf-symbol-id='abi_ulna_runtime_backend_count'/>
    <var-decl name='abi_ulna_runtime_backend_name' type-id='8f0b322f' mangled-name='abi_ulna_runtime_backend_name' visibility='default' elf-symbol-id='abi_ulna_runtime_backend_name'/>
    <var-decl name='abi_ulna_runtime_backend_path' type-id='8f0b322f' mangled-name='abi_ulna_runtime_backend_path' visibility='default' elf-symbol-id='abi_ulna_runtime_backend_path'/>
    <var-decl name='abi_ulna_runtime_create' type-id='0d812f79' mangled-name='abi_ulna_runtime_create' visibility='default' elf-symbol-id='abi_ulna_runtime_create'/>
    <var-decl name='abi_ulna_runtime_describe_backend' type-id='cc2bbe39' mangled-name='abi_ulna_runtime_describe_backend' visibility='default' elf-symbol-id='abi_ulna_runtime_describe_backend'/>
    <var-decl name='abi_ulna_runtime_register_backend' type-id='8ac85e6c' mangled-name='abi_ulna_runtime_register_backend' visibility='default' elf-symbol-id='abi_ulna_runtime_register_backend'/>
    <var-decl name='abi_ulna_runtime_register_op' type-id='0e27efef' mangled-name='abi_ulna_runtime_register_op' visibility='default' elf-symbol-id='abi_ulna_runtime_register_op'/>
    <var-decl name='abi_ulna_runtime_release' type-id='b420d8fd' mangled-name='abi_ulna_runtime_release' visibility='default' elf-symbol-id='abi_ulna_runtime_release'/>
    <var-decl name='abi_ulna_runtime_skipped_plugin' type-id='8f0b322f' mangled-name='abi_ulna_runtime_skipped_plugin' visibility='default' elf-symbol-id='abi_ulna_runtime_skipped_plugin'/>
    <var-decl name='abi_ulna_session_arena_size' type-id='e38e0f9d' mangled-name='abi_ulna_session_arena_size' visibility='default' elf-symbol-id='abi_ulna_session_arena_size'/>
    <var-decl name='abi_ulna_session_bind_input' type-id='0f886add' mangled-name='abi_ulna_session_bind_input' visibility='default' elf-symbol-id='abi_ulna_session_bind_input'/>
    <var-decl name='abi_ulna_session_bind_output' type-id='0f886add' mangled-name='abi_ulna_session_bind_output' visibility='default' elf-symbol-id='abi_ulna_session_bind_output'/>
    <var-decl name='abi_ulna_session_cancel' type-id='63373ec5' mangled-name='abi_ulna_session_cancel' visibility='default' elf-symbol-id='abi_ulna_session_cancel'/>
    <var-decl name='abi_ulna_session_copy_state' type-id='702ddbb0' mangled-name='abi_ulna_session_copy_state' visibility='default' elf-symbol-id='abi_ulna_session_copy_state'/>
    <var-decl name='abi_ulna_session_create' type-id='3c635f2f' mangled-name='abi_ulna_session_create' visibility='default' elf-symbol-id='abi_ulna_session_create'/>
    <var-decl name='abi_ulna_session_declared_shape' type-id='2403b951' mangled-name='abi_ulna_session_declared_shape' visibility='default' elf-symbol-id='abi_ulna_session_declared_shape'/>
    <var-decl name='abi_ulna_session_find_input' type-id='fb979b70' mangled-name='abi_ulna_session_find_input' visibility='default' elf-symbol-id='abi_ulna_session_find_input'/>
    <var-decl name='abi_ulna_session_find_output' type-id='fb979b70' mangled-name='abi_ulna_session_find_output' visibility='default' elf-symbol-id='abi_ulna_session_find_output'/>
    <var-decl name='abi_ulna_session_graph' type-id='c2be323a' mangled-name='abi_ulna_session_graph' visibility='default' elf-symbol-id='abi_ulna_session_graph'/>
    <var-decl name='abi_ulna_session_input' type-id='a8c4509d' mangled-name='abi_ulna_session_input' visibility='default' elf-symbol-id='abi_ulna_session_input'/>
    <var-decl name='abi_ulna_session_input_alias' type-id='d2244ed7' mangled-name='abi_ulna_session_input_alias' visibility='default' elf-symbol-id='abi_ulna_session_input_alias'/>
    <var-decl name='abi_ulna_session_input_count' type-id='7a70cc5e' mangled-name='abi_ulna_session_input_count' visibility='default' elf-symbol-id='abi_ulna_session_input_count'/>
    <var-decl name='abi_ulna_session_output' type-id='a8c4509d' mangled-name='abi_ulna_session_output' visibility='default' elf-symbol-id='abi_ulna_session_output'/>
    <var-decl name='abi_ulna_session_output_alias' type-id='d2244ed7' mangled-name='abi_ulna_session_output_alias' visibility='default' elf-symbol-id='abi_ulna_session_output_alias'/>
    <var-decl name='abi_ulna_session_output_count' type-id='7a70cc5e' mangled-name='abi_ulna_session_output_count' visibility='default' elf-symbol-id='abi_ulna_session_output_count'/>
    <var-decl name='abi_ulna_session_prepare' type-id='4ce333ac' mangled-name='abi_ulna_session_prepare' visibility='default' elf-symbol-id='abi_ulna_session_prepare'/>
    <var-decl name='abi_ulna_session_read_detections' type-id='f19fc583' mangled-name='abi_ulna_session_read_detections' visibility='default' elf-symbol-id='abi_ulna_session_read_detections'/>
    <var-decl name='abi_ulna_session_release' type-id='63373ec5' mangled-name='abi_ulna_session_release' visibility='default' elf-symbol-id='abi_ulna_session_release'/>
    <var-decl name='abi_ulna_session_report_memory' type-id='3f602eb1' mangled-name='abi_ulna_session_report_memory' visibility='default' elf-symbol-id='abi_ulna_session_report_memory'/>
    <var-decl name='abi_ulna_session_reset' type-id='63373ec5' mangled-name='abi_ulna_session_reset' visibility='default' elf-symbol-id='abi_ulna_session_reset'/>
    <var-decl name='abi_ulna_session_reset_variable' type-id='d0639f47' mangled-name='abi_ulna_session_reset_variable' visibility='default' elf-symbol-id='abi_ulna_session_reset_variable'/>
    <var-decl name='abi_ulna_session_resize_input' type-id='538ea573' mangled-name='abi_ulna_session_resize_input' visibility='default' elf-symbol-id='abi_ulna_session_resize_input'/>
    <var-decl name='abi_ulna_session_run' type-id='4ce333ac' mangled-name='abi_ulna_session_run' visibility='default' elf-symbol-id='abi_ulna_session_run'/>
    <var-decl name='abi_ulna_session_select_signature' type-id='4fb9a84f' mangled-name='abi_ulna_session_select_signature' visibility='default' elf-symbol-id='abi_ulna_session_select_signature'/>
    <var-decl name='abi_ulna_session_set_arena' type-id='773dc485' mangled-name='abi_ulna_session_set_arena' visibility='default' elf-symbol-id='abi_ulna_session_set_arena'/>
    <var-decl name='abi_ulna_session_set_cancel_fn' type-id='0e251e53' mangled-name='abi_ulna_session_set_cancel_fn' visibility='default' elf-symbol-id='abi_ulna_session_set_cancel_fn'/>
    <var-decl name='abi_ulna_session_set_input' type-id='2882ac78' mangled-name='abi_ulna_session_set_input' visibility='default' elf-symbol-id='abi_ulna_session_set_input'/>
    <var-decl name='abi_ulna_session_set_observer' type-id='ebbd295b' mangled-name='abi_ulna_session_set_observer' visibility='default' elf-symbol-id='abi_ulna_session_set_observer'/>
    <var-decl name='abi_ulna_session_set_planner' type-id='948e9878' mangled-name='abi_ulna_session_set_planner' visibility='default' elf-symbol-id='abi_ulna_session_set_planner'/>
    <var-decl name='abi_ulna_session_set_profiler' type-id='0a771b0c' mangled-name='abi_ulna_session_set_profiler' visibility='default' elf-symbol-id='abi_ulna_session_set_profiler'/>
    <var-decl name='abi_ulna_session_set_timeout' type-id='706f21e7' mangled-name='abi_ulna_session_set_timeout' visibility='default' elf-symbol-id='abi_ulna_session_set_timeout'/>
    <var-decl name='abi_ulna_session_tensor_shape' type-id='9aa84490' mangled-name='abi_ulna_session_tensor_shape' visibility='default' elf-symbol-id='abi_ulna_session_tensor_shape'/>
    <var-decl name='abi_ulna_session_thread_count' type-id='7a70cc5e' mangled-name='abi_ulna_session_thread_count' visibility='default' elf-symbol-id='abi_ulna_session_thread_count'/>
    <var-decl name='abi_ulna_session_trim' type-id='63373ec5' mangled-name='abi_ulna_session_trim' visibility='default' elf-symbol-id='abi_ulna_session_trim'/>
    <var-decl name='abi_ulna_session_verify' type-id='54568f70' mangled-name='abi_ulna_session_verify' visibility='default' elf-symbol-id='abi_ulna_session_verify'/>
    <var-decl name='abi_ulna_session_visit_plan' type-id='f9b07abf' mangled-name='abi_ulna_session_visit_plan' visibility='default' elf-symbol-id='abi_ulna_session_visit_plan'/>
    <var-decl name='abi_ulna_session_why_input_copied' type-id='d2244ed7' mangled-name='abi_ulna_session_why_input_copied' visibility='default' elf-symbol-id='abi_ulna_session_why_input_copied'/>
    <var-decl name='abi_ulna_session_why_output_copied' type-id='d2244ed7' mangled-name='abi_ulna_session_why_output_copied' visibility='default' elf-symbol-id='abi_ulna_session_why_output_copied'/>
    <var-decl name='abi_ulna_shape_count' type-id='1d44d47e' mangled-name='abi_ulna_shape_count' visibility='default' elf-symbol-id='abi_ulna_shape_count'/>
    <var-decl name='abi_ulna_status_name' type-id='f58cc473' mangled-name='abi_ulna_status_name' visibility='default' elf-symbol-id='abi_ulna_status_name'/>
    <var-decl name='abi_ulna_thread_pool_create' type-id='81d8436b' mangled-name='abi_ulna_thread_pool_create' visibility='default' elf-symbol-id='abi_ulna_thread_pool_create'/>
    <var-decl name='abi_ulna_thread_pool_release' type-id='81c63970' mangled-name='abi_ulna_thread_pool_release' visibility='default' elf-symbol-id='abi_ulna_thread_pool_release'/>
    <var-decl name='abi_ulna_type_bits' type-id='886a6f2c' mangled-name='abi_ulna_type_bits' visibility='default' elf-symbol-id='abi_ulna_type_bits'/>
    <var-decl name='abi_ulna_type_bytes' type-id='b4b3c02b' mangled-name='abi_ulna_type_bytes' visibility='default' elf-symbol-id='abi_ulna_type_bytes'/>
    <var-decl name='abi_ulna_type_name' type-id='c62f58ed' mangled-name='abi_ulna_type_name' visibility='default' elf-symbol-id='abi_ulna_type_name'/>
    <var-decl name='abi_ulna_type_tolerance' type-id='8a29fbdf' mangled-name='abi_ulna_type_tolerance' visibility='default' elf-symbol-id='abi_ulna_type_tolerance'/>
    <var-decl name='abi_ulna_value_compare' type-id='dd22057e' mangled-name='abi_ulna_value_compare' visibility='default' elf-symbol-id='abi_ulna_value_compare'/>
    <var-decl name='abi_ulna_value_get' type-id='7f1c4bdb' mangled-name='abi_ulna_value_get' visibility='default' elf-symbol-id='abi_ulna_value_get'/>
    <var-decl name='abi_ulna_value_set' type-id='705be2a1' mangled-name='abi_ulna_value_set' visibility='default' elf-symbol-id='abi_ulna_value_set'/>
    <var-decl name='abi_ulna_version' type-id='e5f872ed' mangled-name='abi_ulna_version' visibility='default' elf-symbol-id='abi_ulna_version'/>
    <var-decl name='abi_ulna_plugin_entry' type-id='bf647046' mangled-name='abi_ulna_plugin_entry' visibility='default' elf-symbol-id='abi_ulna_plugin_entry'/>
    <var-decl name='abi_type_ulna_step_call' type-id='5ac0ef8d' mangled-name='abi_type_ulna_step_call' visibility='default' elf-symbol-id='abi_type_ulna_step_call'/>
    <var-decl name='abi_type_ulna_step_desc' type-id='589c1482' mangled-name='abi_type_ulna_step_desc' visibility='default' elf-symbol-id='abi_type_ulna_step_desc'/>
    <var-decl name='abi_type_ulna_packing' type-id='6919d2c9' mangled-name='abi_type_ulna_packing' visibility='default' elf-symbol-id='abi_type_ulna_packing'/>
    <var-decl name='abi_type_ulna_host' type-id='08a27aae' mangled-name='abi_type_ulna_host' visibility='default' elf-symbol-id='abi_type_ulna_host'/>
    <var-decl name='abi_type_ulna_transfer' type-id='1059b4c5' mangled-name='abi_type_ulna_transfer' visibility='default' elf-symbol-id='abi_type_ulna_transfer'/>
    <var-decl name='abi_type_ulna_memory_domain' type-id='0ccebc7c' mangled-name='abi_type_ulna_memory_domain' visibility='default' elf-symbol-id='abi_type_ulna_memory_domain'/>
    <var-decl name='abi_type_ulna_backend_config' type-id='3f335865' mangled-name='abi_type_ulna_backend_config' visibility='default' elf-symbol-id='abi_type_ulna_backend_config'/>
    <var-decl name='abi_type_ulna_backend_flag' type-id='c4c3e971' mangled-name='abi_type_ulna_backend_flag' visibility='default' elf-symbol-id='abi_type_ulna_backend_flag'/>
    <var-decl name='abi_type_ulna_backend' type-id='546e5110' mangled-name='abi_type_ulna_backend' visibility='default' elf-symbol-id='abi_type_ulna_backend'/>
    <var-decl name='abi_type_ulna_detector_kind' type-id='b1f2c0db' mangled-name='abi_type_ulna_detector_kind' visibility='default' elf-symbol-id='abi_type_ulna_detector_kind'/>
    <var-decl name='abi_type_ulna_detect_options' type-id='2162619a' mangled-name='abi_type_ulna_detect_options' visibility='default' elf-symbol-id='abi_type_ulna_detect_options'/>
    <var-decl name='abi_type_ulna_detection' type-id='b9fb7871' mangled-name='abi_type_ulna_detection' visibility='default' elf-symbol-id='abi_type_ulna_detection'/>
    <var-decl name='abi_type_ulna_generator_options' type-id='f0d241e8' mangled-name='abi_type_ulna_generator_options' visibility='default' elf-symbol-id='abi_type_ulna_generator_options'/>
    <var-decl name='abi_type_ulna_ending' type-id='8fae98ed' mangled-name='abi_type_ulna_ending' visibility='default' elf-symbol-id='abi_type_ulna_ending'/>
    <var-decl name='abi_type_ulna_generator_info' type-id='bf8ec32e' mangled-name='abi_type_ulna_generator_info' visibility='default' elf-symbol-id='abi_type_ulna_generator_info'/>
    <var-decl name='abi_type_ulna_sampling' type-id='9ebc6977' mangled-name='abi_type_ulna_sampling' visibility='default' elf-symbol-id='abi_type_ulna_sampling'/>
    <var-decl name='abi_type_ulna_window_axis' type-id='bd37b060' mangled-name='abi_type_ulna_window_axis' visibility='default' elf-symbol-id='abi_type_ulna_window_axis'/>
    <var-decl name='abi_type_ulna_window_geometry' type-id='86d6f087' mangled-name='abi_type_ulna_window_geometry' visibility='default' elf-symbol-id='abi_type_ulna_window_geometry'/>
    <var-decl name='abi_type_ulna_weight_axes' type-id='ca817790' mangled-name='abi_type_ulna_weight_axes' visibility='default' elf-symbol-id='abi_type_ulna_weight_axes'/>
    <var-decl name='abi_type_ulna_strides' type-id='5f6cdd06' mangled-name='abi_type_ulna_strides' visibility='default' elf-symbol-id='abi_type_ulna_strides'/>
    <var-decl name='abi_type_ulna_walk' type-id='6ee08fdf' mangled-name='abi_type_ulna_walk' visibility='default' elf-symbol-id='abi_type_ulna_walk'/>
    <var-decl name='abi_type_ulna_use' type-id='3b839961' mangled-name='abi_type_ulna_use' visibility='default' elf-symbol-id='abi_type_ulna_use'/>
    <var-decl name='abi_type_ulna_tensor' type-id='515f0e2f' mangled-name='abi_type_ulna_tensor' visibility='default' elf-symbol-id='abi_type_ulna_tensor'/>
    <var-decl name='abi_type_ulna_node' type-id='af459408' mangled-name='abi_type_ulna_node' visibility='default' elf-symbol-id='abi_type_ulna_node'/>
    <var-decl name='abi_type_ulna_load_options' type-id='62f42c8f' mangled-name='abi_type_ulna_load_options' visibility='default' elf-symbol-id='abi_type_ulna_load_options'/>
    <var-decl name='abi_type_ulna_metadata' type-id='f9a6f48b' mangled-name='abi_type_ulna_metadata' visibility='default' elf-symbol-id='abi_type_ulna_metadata'/>
    <var-decl name='abi_type_ulna_save_options' type-id='d06efe00' mangled-name='abi_type_ulna_save_options' visibility='default' elf-symbol-id='abi_type_ulna_save_options'/>
    <var-decl name='abi_type_ulna_tensor_desc' type-id='6373dec1' mangled-name='abi_type_ulna_tensor_desc' visibility='default' elf-symbol-id='abi_type_ulna_tensor_desc'/>
    <var-decl name='abi_type_ulna_layout' type-id='d11f1b9e' mangled-name='abi_type_ulna_layout' visibility='default' elf-symbol-id='abi_type_ulna_layout'/>
    <var-decl name='abi_type_ulna_node_desc' type-id='838599b8' mangled-name='abi_type_ulna_node_desc' visibility='default' elf-symbol-id='abi_type_ulna_node_desc'/>
    <var-decl name='abi_type_ulna_pixel_conversion' type-id='adf10667' mangled-name='abi_type_ulna_pixel_conversion' visibility='default' elf-symbol-id='abi_type_ulna_pixel_conversion'/>
    <var-decl name='abi_type_ulna_rectangle' type-id='2156f4df' mangled-name='abi_type_ulna_rectangle' visibility='default' elf-symbol-id='abi_type_ulna_rectangle'/>
    <var-decl name='abi_type_ulna_call' type-id='4607a300' mangled-name='abi_type_ulna_call' visibility='default' elf-symbol-id='abi_type_ulna_call'/>
    <var-decl name='abi_type_ulna_custom_op' type-id='ee4bb711' mangled-name='abi_type_ulna_custom_op' visibility='default' elf-symbol-id='abi_type_ulna_custom_op'/>
    <var-decl name='abi_type_ulna_edge_strategy' type-id='4ab5bb9d' mangled-name='abi_type_ulna_edge_strategy' visibility='default' elf-symbol-id='abi_type_ulna_edge_strategy'/>
    <var-decl name='abi_type_ulna_edge_info' type-id='f7597ba2' mangled-name='abi_type_ulna_edge_info' visibility='default' elf-symbol-id='abi_type_ulna_edge_info'/>
    <var-decl name='abi_type_ulna_step_info' type-id='fa46a199' mangled-name='abi_type_ulna_step_info' visibility='default' elf-symbol-id='abi_type_ulna_step_info'/>
    <var-decl name='abi_type_ulna_memory_report' type-id='a9b2599e' mangled-name='abi_type_ulna_memory_report' visibility='default' elf-symbol-id='abi_type_ulna_memory_report'/>
    <var-decl name='abi_type_ulna_placement' type-id='50d3b501' mangled-name='abi_type_ulna_placement' visibility='default' elf-symbol-id='abi_type_ulna_placement'/>
    <var-decl name='abi_type_ulna_profile_event' type-id='978e849a' mangled-name='abi_type_ulna_profile_event' visibility='default' elf-symbol-id='abi_type_ulna_profile_event'/>
    <var-decl name='abi_type_ulna_buffer_desc' type-id='1c88a636' mangled-name='abi_type_ulna_buffer_desc' visibility='default' elf-symbol-id='abi_type_ulna_buffer_desc'/>
    <var-decl name='abi_type_ulna_external_kind' type-id='14ce4f1e' mangled-name='abi_type_ulna_external_kind' visibility='default' elf-symbol-id='abi_type_ulna_external_kind'/>
    <var-decl name='abi_ULNA_EXTERNAL_IS_DMA_BUF' type-id='4df9d64a' mangled-name='abi_ULNA_EXTERNAL_IS_DMA_BUF' visibility='default' elf-symbol-id='abi_ULNA_EXTERNAL_IS_DMA_BUF'/>
    <var-decl name='abi_type_ulna_external' type-id='54535bdd' mangled-name='abi_type_ulna_external' visibility='default' elf-symbol-id='abi_type_ulna_external'/>
    <var-decl name='abi_type_ulna_buffer_info' type-id='b82e36e5' mangled-name='abi_type_ulna_buffer_info' visibility='default' elf-symbol-id='abi_type_ulna_buffer_info'/>
    <var-decl name='abi_type_ulna_access' type-id='2961c9fe' mangled-name='abi_type_ulna_access' visibility='default' elf-symbol-id='abi_type_ulna_access'/>
    <var-decl name='abi_ULNA_BIND_ZERO_COPY' type-id='4df9d64a' mangled-name='abi_ULNA_BIND_ZERO_COPY' visibility='default' elf-symbol-id='abi_ULNA_BIND_ZERO_COPY'/>
    <var-decl name='abi_type_ulna_plan_block' type-id='1ca3d05b' mangled-name='abi_type_ulna_plan_block' visibility='default' elf-symbol-id='abi_type_ulna_plan_block'/>
    <var-decl name='abi_type_ulna_planner' type-id='76e368c8' mangled-name='abi_type_ulna_planner' visibility='default' elf-symbol-id='abi_type_ulna_planner'/>
    <var-decl name='abi_type_ulna_opencl_tuner' type-id='8003fdb1' mangled-name='abi_type_ulna_opencl_tuner' visibility='default' elf-symbol-id='abi_type_ulna_opencl_tuner'/>
    <var-decl name='abi_type_ulna_attr_kind' type-id='01b8a27e' mangled-name='abi_type_ulna_attr_kind' visibility='default' elf-symbol-id='abi_type_ulna_attr_kind'/>
    <var-decl name='abi_type_ulna_attr_info' type-id='ab08f50c' mangled-name='abi_type_ulna_attr_info' visibility='default' elf-symbol-id='abi_type_ulna_attr_info'/>
    <var-decl name='abi_ULNA_OP_IF' type-id='efe64ccc' mangled-name='abi_ULNA_OP_IF' visibility='default' elf-symbol-id='abi_ULNA_OP_IF'/>
    <var-decl name='abi_ULNA_OP_WHILE' type-id='f3e41481' mangled-name='abi_ULNA_OP_WHILE' visibility='default' elf-symbol-id='abi_ULNA_OP_WHILE'/>
    <var-decl name='abi_ULNA_OP_CALL_ONCE' type-id='a0918965' mangled-name='abi_ULNA_OP_CALL_ONCE' visibility='default' elf-symbol-id='abi_ULNA_OP_CALL_ONCE'/>
    <var-decl name='abi_ULNA_OP_READ_VARIABLE' type-id='5c94eff0' mangled-name='abi_ULNA_OP_READ_VARIABLE' visibility='default' elf-symbol-id='abi_ULNA_OP_READ_VARIABLE'/>
    <var-decl name='abi_ULNA_OP_ASSIGN_VARIABLE' type-id='5c8ca12b' mangled-name='abi_ULNA_OP_ASSIGN_VARIABLE' visibility='default' elf-symbol-id='abi_ULNA_OP_ASSIGN_VARIABLE'/>
    <var-decl name='abi_ULNA_OP_CUSTOM' type-id='a08f4ace' mangled-name='abi_ULNA_OP_CUSTOM' visibility='default' elf-symbol-id='abi_ULNA_OP_CUSTOM'/>
    <var-decl name='abi_ULNA_OP_SEED' type-id='a0888f09' mangled-name='abi_ULNA_OP_SEED' visibility='default' elf-symbol-id='abi_ULNA_OP_SEED'/>
    <var-decl name='abi_ULNA_OP_ASSERT' type-id='5c8a6294' mangled-name='abi_ULNA_OP_ASSERT' visibility='default' elf-symbol-id='abi_ULNA_OP_ASSERT'/>
    <var-decl name='abi_type_ulna_if_attrs' type-id='c5f1e50c' mangled-name='abi_type_ulna_if_attrs' visibility='default' elf-symbol-id='abi_type_ulna_if_attrs'/>
    <var-decl name='abi_type_ulna_while_attrs' type-id='27b1c91a' mangled-name='abi_type_ulna_while_attrs' visibility='default' elf-symbol-id='abi_type_ulna_while_attrs'/>
    <var-decl name='abi_type_ulna_call_once_attrs' type-id='0e9cec31' mangled-name='abi_type_ulna_call_once_attrs' visibility='default' elf-symbol-id='abi_type_ulna_call_once_attrs'/>
    <var-decl name='abi_type_ulna_variable_attrs' type-id='942ecb69' mangled-name='abi_type_ulna_variable_attrs' visibility='default' elf-symbol-id='abi_type_ulna_variable_attrs'/>
    <var-decl name='abi_ULNA_OP_NON_MAX_SUPPRESSION' type-id='6e6b80c0' mangled-name='abi_ULNA_OP_NON_MAX_SUPPRESSION' visibility='default' elf-symbol-id='abi_ULNA_OP_NON_MAX_SUPPRESSION'/>
    <var-decl name='abi_ULNA_OP_DETECTION_POST_PROCESS' type-id='72694875' mangled-name='abi_ULNA_OP_DETECTION_POST_PROCESS' visibility='default' elf-symbol-id='abi_ULNA_OP_DETECTION_POST_PROCESS'/>
    <var-decl name='abi_type_ulna_non_max_suppression_attrs' type-id='d8850017' mangled-name='abi_type_ulna_non_max_suppression_attrs' visibility='default' elf-symbol-id='abi_type_ulna_non_max_suppression_attrs'/>
    <var-decl name='abi_type_ulna_detection_post_process_attrs' type-id='aa3e534d' mangled-name='abi_type_ulna_detection_post_process_attrs' visibility='default' elf-symbol-id='abi_type_ulna_detection_post_process_attrs'/>
    <var-decl name='abi_ULNA_OP_UNARY' type-id='0d5bc278' mangled-name='abi_ULNA_OP_UNARY' visibility='default' elf-symbol-id='abi_ULNA_OP_UNARY'/>
    <var-decl name='abi_ULNA_OP_BINARY' type-id='11598a2d' mangled-name='abi_ULNA_OP_BINARY' visibility='default' elf-symbol-id='abi_ULNA_OP_BINARY'/>
    <var-decl name='abi_ULNA_OP_SELECT' type-id='7ef5aff1' mangled-name='abi_ULNA_OP_SELECT' visibility='default' elf-symbol-id='abi_ULNA_OP_SELECT'/>
    <var-decl name='abi_ULNA_OP_CONVERT' type-id='3af7837c' mangled-name='abi_ULNA_OP_CONVERT' visibility='default' elf-symbol-id='abi_ULNA_OP_CONVERT'/>
    <var-decl name='abi_ULNA_OP_CAST' type-id='3af0c7b7' mangled-name='abi_ULNA_OP_CAST' visibility='default' elf-symbol-id='abi_ULNA_OP_CAST'/>
    <var-decl name='abi_ULNA_OP_BITCAST' type-id='7ef3715a' mangled-name='abi_ULNA_OP_BITCAST' visibility='default' elf-symbol-id='abi_ULNA_OP_BITCAST'/>
    <var-decl name='abi_ULNA_OP_RESCALE' type-id='3effd88d' mangled-name='abi_ULNA_OP_RESCALE' visibility='default' elf-symbol-id='abi_ULNA_OP_RESCALE'/>
    <var-decl name='abi_type_ulna_unary_kind' type-id='059ac90a' mangled-name='abi_type_ulna_unary_kind' visibility='default' elf-symbol-id='abi_type_ulna_unary_kind'/>
    <var-decl name='abi_type_ulna_unary_attrs' type-id='792e0ab4' mangled-name='abi_type_ulna_unary_attrs' visibility='default' elf-symbol-id='abi_type_ulna_unary_attrs'/>
    <var-decl name='abi_type_ulna_binary_kind' type-id='6cd56b58' mangled-name='abi_type_ulna_binary_kind' visibility='default' elf-symbol-id='abi_type_ulna_binary_kind'/>
    <var-decl name='abi_type_ulna_binary_attrs' type-id='ea63bc6e' mangled-name='abi_type_ulna_binary_attrs' visibility='default' elf-symbol-id='abi_type_ulna_binary_attrs'/>
    <var-decl name='abi_type_ulna_rescale_attrs' type-id='8740a8f2' mangled-name='abi_type_ulna_rescale_attrs' visibility='default' elf-symbol-id='abi_type_ulna_rescale_attrs'/>
    <var-decl name='abi_ULNA_OP_GATHER' type-id='07be8b5e' mangled-name='abi_ULNA_OP_GATHER' visibility='default' elf-symbol-id='abi_ULNA_OP_GATHER'/>
    <var-decl name='abi_ULNA_OP_GATHER_ND' type-id='03bc467b' mangled-name='abi_ULNA_OP_GATHER_ND' visibility='default' elf-symbol-id='abi_ULNA_OP_GATHER_ND'/>
    <var-decl name='abi_ULNA_OP_GATHER_ELEMENTS' type-id='c95b49a7' mangled-name='abi_ULNA_OP_GATHER_ELEMENTS' visibility='default' elf-symbol-id='abi_ULNA_OP_GATHER_ELEMENTS'/>
    <var-decl name='abi_ULNA_OP_SCATTER_ND' type-id='cd5d8e8a' mangled-name='abi_ULNA_OP_SCATTER_ND' visibility='default' elf-symbol-id='abi_ULNA_OP_SCATTER_ND'/>
    <var-decl name='abi_ULNA_OP_SCATTER_ELEMENTS' type-id='0d6031e1' mangled-name='abi_ULNA_OP_SCATTER_ELEMENTS' visibility='default' elf-symbol-id='abi_ULNA_OP_SCATTER_ELEMENTS'/>
    <var-decl name='abi_ULNA_OP_ONE_HOT' type-id='09626a2c' mangled-name='abi_ULNA_OP_ONE_HOT' visibility='default' elf-symbol-id='abi_ULNA_OP_ONE_HOT'/>
    <var-decl name='abi_ULNA_OP_NONZERO' type-id='c965d703' mangled-name='abi_ULNA_OP_NONZERO' visibility='default' elf-symbol-id='abi_ULNA_OP_NONZERO'/>
    <var-decl name='abi_ULNA_OP_UNIQUE' type-id='cd681be6' mangled-name='abi_ULNA_OP_UNIQUE' visibility='default' elf-symbol-id='abi_ULNA_OP_UNIQUE'/>
    <var-decl name='abi_ULNA_OP_REVERSE_SEQUENCE' type-id='0d6abf3d' mangled-name='abi_ULNA_OP_REVERSE_SEQUENCE' visibility='default' elf-symbol-id='abi_ULNA_OP_REVERSE_SEQUENCE'/>
    <var-decl name='abi_ULNA_OP_FOREST' type-id='c96c92c8' mangled-name='abi_ULNA_OP_FOREST' visibility='default' elf-symbol-id='abi_ULNA_OP_FOREST'/>
    <var-decl name='abi_type_ulna_gather_attrs' type-id='3549b538' mangled-name='abi_type_ulna_gather_attrs' visibility='default' elf-symbol-id='abi_type_ulna_gather_attrs'/>
    <var-decl name='abi_type_ulna_scatter_kind' type-id='ceb896df' mangled-name='abi_type_ulna_scatter_kind' visibility='default' elf-symbol-id='abi_type_ulna_scatter_kind'/>
    <var-decl name='abi_type_ulna_scatter_attrs' type-id='ea743617' mangled-name='abi_type_ulna_scatter_attrs' visibility='default' elf-symbol-id='abi_type_ulna_scatter_attrs'/>
    <var-decl name='abi_type_ulna_one_hot_attrs' type-id='02546971' mangled-name='abi_type_ulna_one_hot_attrs' visibility='default' elf-symbol-id='abi_type_ulna_one_hot_attrs'/>
    <var-decl name='abi_type_ulna_unique_attrs' type-id='324491fc' mangled-name='abi_type_ulna_unique_attrs' visibility='default' elf-symbol-id='abi_type_ulna_unique_attrs'/>
    <var-decl name='abi_type_ulna_reverse_sequence_attrs' type-id='855a4a8b' mangled-name='abi_type_ulna_reverse_sequence_attrs' visibility='default' elf-symbol-id='abi_type_ulna_reverse_sequence_attrs'/>
    <var-decl name='abi_ULNA_OUTCOME_NAN' type-id='4df9d64a' mangled-name='abi_ULNA_OUTCOME_NAN' visibility='default' elf-symbol-id='abi_ULNA_OUTCOME_NAN'/>
    <var-decl name='abi_ULNA_OUTCOME_LESS' type-id='8e0573fd' mangled-name='abi_ULNA_OUTCOME_LESS' visibility='default' elf-symbol-id='abi_ULNA_OUTCOME_LESS'/>
    <var-decl name='abi_ULNA_OUTCOME_GREATER' type-id='4a008bc3' mangled-name='abi_ULNA_OUTCOME_GREATER' visibility='default' elf-symbol-id='abi_ULNA_OUTCOME_GREATER'/>
    <var-decl name='abi_ULNA_OUTCOME_EQUAL' type-id='f0110942' mangled-name='abi_ULNA_OUTCOME_EQUAL' visibility='default' elf-symbol-id='abi_ULNA_OUTCOME_EQUAL'/>
    <var-decl name='abi_type_ulna_forest_combination' type-id='af61d737' mangled-name='abi_type_ulna_forest_combination' visibility='default' elf-symbol-id='abi_type_ulna_forest_combination'/>
    <var-decl name='abi_type_ulna_forest_attrs' type-id='3540c1de' mangled-name='abi_type_ulna_forest_attrs' visibility='default' elf-symbol-id='abi_type_ulna_forest_attrs'/>
    <var-decl name='abi_ULNA_OP_RESHAPE' type-id='0bbe7f52' mangled-name='abi_ULNA_OP_RESHAPE' visibility='default' elf-symbol-id='abi_ULNA_OP_RESHAPE'/>
    <var-decl name='abi_ULNA_OP_SQUEEZE' type-id='07bc3a6f' mangled-name='abi_ULNA_OP_SQUEEZE' visibility='default' elf-symbol-id='abi_ULNA_OP_SQUEEZE'/>
    <var-decl name='abi_ULNA_OP_UNSQUEEZE' type-id='07cd8390' mangled-name='abi_ULNA_OP_UNSQUEEZE' visibility='default' elf-symbol-id='abi_ULNA_OP_UNSQUEEZE'/>
    <var-decl name='abi_ULNA_OP_TRANSPOSE' type-id='cbcae685' mangled-name='abi_ULNA_OP_TRANSPOSE' visibility='default' elf-symbol-id='abi_ULNA_OP_TRANSPOSE'/>
    <var-decl name='abi_ULNA_OP_CONCAT' type-id='cbc8a7ee' mangled-name='abi_ULNA_OP_CONCAT' visibility='default' elf-symbol-id='abi_ULNA_OP_CONCAT'/>
    <var-decl name='abi_ULNA_OP_SPLIT' type-id='07c6c7cb' mangled-name='abi_ULNA_OP_SPLIT' visibility='default' elf-symbol-id='abi_ULNA_OP_SPLIT'/>
    <var-decl name='abi_ULNA_OP_SLICE' type-id='c7b09cbc' mangled-name='abi_ULNA_OP_SLICE' visibility='default' elf-symbol-id='abi_ULNA_OP_SLICE'/>
    <var-decl name='abi_ULNA_OP_PAD' type-id='0bad3631' mangled-name='abi_ULNA_OP_PAD' visibility='default' elf-symbol-id='abi_ULNA_OP_PAD'/>
    <var-decl name='abi_ULNA_OP_TILE' type-id='59efa61f' mangled-name='abi_ULNA_OP_TILE' visibility='default' elf-symbol-id='abi_ULNA_OP_TILE'/>
    <var-decl name='abi_ULNA_OP_BROADCAST' type-id='9df24fc2' mangled-name='abi_ULNA_OP_BROADCAST' visibility='default' elf-symbol-id='abi_ULNA_OP_BROADCAST'/>
    <var-decl name='abi_ULNA_OP_SHAPE' type-id='9df48e59' mangled-name='abi_ULNA_OP_SHAPE' visibility='default' elf-symbol-id='abi_ULNA_OP_SHAPE'/>
    <var-decl name='abi_ULNA_OP_RANGE' type-id='59f661e4' mangled-name='abi_ULNA_OP_RANGE' visibility='default' elf-symbol-id='abi_ULNA_OP_RANGE'/>
    <var-decl name='abi_ULNA_OP_SPACE_TO_BATCH' type-id='99f9053b' mangled-name='abi_ULNA_OP_SPACE_TO_BATCH' visibility='default' elf-symbol-id='abi_ULNA_OP_SPACE_TO_BATCH'/>
    <var-decl name='abi_ULNA_OP_BATCH_TO_SPACE' type-id='9dfb4a1e' mangled-name='abi_ULNA_OP_BATCH_TO_SPACE' visibility='default' elf-symbol-id='abi_ULNA_OP_BATCH_TO_SPACE'/>
    <var-decl name='abi_ULNA_OP_SPACE_TO_DEPTH' type-id='5dfeb6f5' mangled-name='abi_ULNA_OP_SPACE_TO_DEPTH' visibility='default' elf-symbol-id='abi_ULNA_OP_SPACE_TO_DEPTH'/>
    <var-decl name='abi_ULNA_OP_DEPTH_TO_SPACE' type-id='5a00ef40' mangled-name='abi_ULNA_OP_DEPTH_TO_SPACE' visibility='default' elf-symbol-id='abi_ULNA_OP_DEPTH_TO_SPACE'/>
    <var-decl name='abi_ULNA_OP_CHANNEL_SHUFFLE' type-id='59dc1e67' mangled-name='abi_ULNA_OP_CHANNEL_SHUFFLE' visibility='default' elf-symbol-id='abi_ULNA_OP_CHANNEL_SHUFFLE'/>
    <var-decl name='abi_type_ulna_reshape_attrs' type-id='2aca1f07' mangled-name='abi_type_ulna_reshape_attrs' visibility='default' elf-symbol-id='abi_type_ulna_reshape_attrs'/>
    <var-decl name='abi_type_ulna_concat_attrs' type-id='cee288b5' mangled-name='abi_type_ulna_concat_attrs' visibility='default' elf-symbol-id='abi_type_ulna_concat_attrs'/>
    <var-decl name='abi_type_ulna_slice_attrs' type-id='e6982f07' mangled-name='abi_type_ulna_slice_attrs' visibility='default' elf-symbol-id='abi_type_ulna_slice_attrs'/>
    <var-decl name='abi_type_ulna_pad_mode' type-id='1bf64c43' mangled-name='abi_type_ulna_pad_mode' visibility='default' elf-symbol-id='abi_type_ulna_pad_mode'/>
    <var-decl name='abi_type_ulna_pad_attrs' type-id='739fc2c6' mangled-name='abi_type_ulna_pad_attrs' visibility='default' elf-symbol-id='abi_type_ulna_pad_attrs'/>
    <var-decl name='abi_type_ulna_depth_attrs' type-id='0366d32e' mangled-name='abi_type_ulna_depth_attrs' visibility='default' elf-symbol-id='abi_type_ulna_depth_attrs'/>
    <var-decl name='abi_type_ulna_channel_shuffle_attrs' type-id='6cf8d932' mangled-name='abi_type_ulna_channel_shuffle_attrs' visibility='default' elf-symbol-id='abi_type_ulna_channel_shuffle_attrs'/>
    <var-decl name='abi_ULNA_OP_MATMUL' type-id='97833eff' mangled-name='abi_ULNA_OP_MATMUL' visibility='default' elf-symbol-id='abi_ULNA_OP_MATMUL'/>
    <var-decl name='abi_ULNA_OP_ATTENTION' type-id='5b851f22' mangled-name='abi_ULNA_OP_ATTENTION' visibility='default' elf-symbol-id='abi_ULNA_OP_ATTENTION'/>
    <var-decl name='abi_ULNA_OP_DETERMINANT' type-id='5b875db9' mangled-name='abi_ULNA_OP_DETERMINANT' visibility='default' elf-symbol-id='abi_ULNA_OP_DETERMINANT'/>
    <var-decl name='abi_ULNA_OP_CACHED_ATTENTION' type-id='9789fac4' mangled-name='abi_ULNA_OP_CACHED_ATTENTION' visibility='default' elf-symbol-id='abi_ULNA_OP_CACHED_ATTENTION'/>
    <var-decl name='abi_ULNA_OP_ROTATE' type-id='9778b1a3' mangled-name='abi_ULNA_OP_ROTATE' visibility='default' elf-symbol-id='abi_ULNA_OP_ROTATE'/>
    <var-decl name='abi_type_ulna_dynamic_range' type-id='30c78439' mangled-name='abi_type_ulna_dynamic_range' visibility='default' elf-symbol-id='abi_type_ulna_dynamic_range'/>
    <var-decl name='abi_type_ulna_matmul_attrs' type-id='175e6e81' mangled-name='abi_type_ulna_matmul_attrs' visibility='default' elf-symbol-id='abi_type_ulna_matmul_attrs'/>
    <var-decl name='abi_type_ulna_masking' type-id='0b67de50' mangled-name='abi_type_ulna_masking' visibility='default' elf-symbol-id='abi_type_ulna_masking'/>
    <var-decl name='abi_type_ulna_clearing' type-id='b30f4bf1' mangled-name='abi_type_ulna_clearing' visibility='default' elf-symbol-id='abi_type_ulna_clearing'/>
    <var-decl name='abi_type_ulna_attention_attrs' type-id='bb56d1c7' mangled-name='abi_type_ulna_attention_attrs' visibility='default' elf-symbol-id='abi_type_ulna_attention_attrs'/>
    <var-decl name='abi_type_ulna_cached_attention_attrs' type-id='d611c5fc' mangled-name='abi_type_ulna_cached_attention_attrs' visibility='default' elf-symbol-id='abi_type_ulna_cached_attention_attrs'/>
    <var-decl name='abi_type_ulna_rotate_attrs' type-id='fe3bb9c0' mangled-name='abi_type_ulna_rotate_attrs' visibility='default' elf-symbol-id='abi_type_ulna_rotate_attrs'/>
    <var-decl name='abi_ULNA_OP_RECURRENT' type-id='35a441ee' mangled-name='abi_ULNA_OP_RECURRENT' visibility='default' elf-symbol-id='abi_ULNA_OP_RECURRENT'/>
    <var-decl name='abi_ULNA_OP_INTEGER_LSTM' type-id='71a261cb' mangled-name='abi_ULNA_OP_INTEGER_LSTM' visibility='default' elf-symbol-id='abi_ULNA_OP_INTEGER_LSTM'/>
    <var-decl name='abi_type_ulna_recurrent_slot' type-id='606a23fd' mangled-name='abi_type_ulna_recurrent_slot' visibility='default' elf-symbol-id='abi_type_ulna_recurrent_slot'/>
    <var-decl name='abi_type_ulna_cell_kind' type-id='dfc84289' mangled-name='abi_type_ulna_cell_kind' visibility='default' elf-symbol-id='abi_type_ulna_cell_kind'/>
    <var-decl name='abi_type_ulna_gate_coupling' type-id='cda56ae9' mangled-name='abi_type_ulna_gate_coupling' visibility='default' elf-symbol-id='abi_type_ulna_gate_coupling'/>
    <var-decl name='abi_type_ulna_recurrent_attrs' type-id='81195ce7' mangled-name='abi_type_ulna_recurrent_attrs' visibility='default' elf-symbol-id='abi_type_ulna_recurrent_attrs'/>
    <var-decl name='abi_type_ulna_integer_lstm_attrs' type-id='c71ffaf2' mangled-name='abi_type_ulna_integer_lstm_attrs' visibility='default' elf-symbol-id='abi_type_ulna_integer_lstm_attrs'/>
    <var-decl name='abi_ULNA_OP_REDUCE' type-id='7948097e' mangled-name='abi_ULNA_OP_REDUCE' visibility='default' elf-symbol-id='abi_ULNA_OP_REDUCE'/>
    <var-decl name='abi_ULNA_OP_ARG_REDUCE' type-id='7545c49b' mangled-name='abi_ULNA_OP_ARG_REDUCE' visibility='default' elf-symbol-id='abi_ULNA_OP_ARG_REDUCE'/>
    <var-decl name='abi_ULNA_OP_CUMULATE' type-id='752e6b4c' mangled-name='abi_ULNA_OP_CUMULATE' visibility='default' elf-symbol-id='abi_ULNA_OP_CUMULATE'/>
    <var-decl name='abi_ULNA_OP_TOP_K' type-id='792c3301' mangled-name='abi_ULNA_OP_TOP_K' visibility='default' elf-symbol-id='abi_ULNA_OP_TOP_K'/>
    <var-decl name='abi_ULNA_OP_SOFTMAX' type-id='48ab0def' mangled-name='abi_ULNA_OP_SOFTMAX' visibility='default' elf-symbol-id='abi_ULNA_OP_SOFTMAX'/>
    <var-decl name='abi_ULNA_OP_NORMALIZE' type-id='4cad52d2' mangled-name='abi_ULNA_OP_NORMALIZE' visibility='default' elf-symbol-id='abi_ULNA_OP_NORMALIZE'/>
    <var-decl name='abi_ULNA_OP_BATCH_NORM' type-id='0cb0bfa9' mangled-name='abi_ULNA_OP_BATCH_NORM' visibility='default' elf-symbol-id='abi_ULNA_OP_BATCH_NORM'/>
    <var-decl name='abi_ULNA_OP_LOCAL_RESPONSE_NORM' type-id='48b35cb4' mangled-name='abi_ULNA_OP_LOCAL_RESPONSE_NORM' visibility='default' elf-symbol-id='abi_ULNA_OP_LOCAL_RESPONSE_NORM'/>
    <var-decl name='abi_type_ulna_reduce_kind' type-id='ec7c67d7' mangled-name='abi_type_ulna_reduce_kind' visibility='default' elf-symbol-id='abi_type_ulna_reduce_kind'/>
    <var-decl name='abi_type_ulna_reduce_attrs' type-id='7c4a7d0f' mangled-name='abi_type_ulna_reduce_attrs' visibility='default' elf-symbol-id='abi_type_ulna_reduce_attrs'/>
    <var-decl name='abi_type_ulna_nan_rank' type-id='e2a9238c' mangled-name='abi_type_ulna_nan_rank' visibility='default' elf-symbol-id='abi_type_ulna_nan_rank'/>
    <var-decl name='abi_type_ulna_arg_reduce_attrs' type-id='fa9b83c8' mangled-name='abi_type_ulna_arg_reduce_attrs' visibility='default' elf-symbol-id='abi_type_ulna_arg_reduce_attrs'/>
    <var-decl name='abi_type_ulna_cumulate_attrs' type-id='826b357b' mangled-name='abi_type_ulna_cumulate_attrs' visibility='default' elf-symbol-id='abi_type_ulna_cumulate_attrs'/>
    <var-decl name='abi_type_ulna_top_k_attrs' type-id='d5ea3f52' mangled-name='abi_type_ulna_top_k_attrs' visibility='default' elf-symbol-id='abi_type_ulna_top_k_attrs'/>
    <var-decl name='abi_type_ulna_softmax_attrs' type-id='16bf2737' mangled-name='abi_type_ulna_softmax_attrs' visibility='default' elf-symbol-id='abi_type_ulna_softmax_attrs'/>
    <var-decl name='abi_type_ulna_normalize_kind' type-id='582e5646' mangled-name='abi_type_ulna_normalize_kind' visibility='default' elf-symbol-id='abi_type_ulna_normalize_kind'/>
    <var-decl name='abi_type_ulna_normalize_attrs' type-id='bad33b38' mangled-name='abi_type_ulna_normalize_attrs' visibility='default' elf-symbol-id='abi_type_ulna_normalize_attrs'/>
    <var-decl name='abi_type_ulna_batch_norm_attrs' type-id='af869b90' mangled-name='abi_type_ulna_batch_norm_attrs' visibility='default' elf-symbol-id='abi_type_ulna_batch_norm_attrs'/>
    <var-decl name='abi_type_ulna_local_response_norm_attrs' type-id='5a03bfdf' mangled-name='abi_type_ulna_local_response_norm_attrs' visibility='default' elf-symbol-id='abi_type_ulna_local_response_norm_attrs'/>
    <var-decl name='abi_ULNA_OP_GRID_SAMPLE' type-id='cb2282e2' mangled-name='abi_ULNA_OP_GRID_SAMPLE' visibility='default' elf-symbol-id='abi_ULNA_OP_GRID_SAMPLE'/>
    <var-decl name='abi_ULNA_OP_ROI_ALIGN' type-id='071f0fbf' mangled-name='abi_ULNA_OP_ROI_ALIGN' visibility='default' elf-symbol-id='abi_ULNA_OP_ROI_ALIGN'/>
    <var-decl name='abi_ULNA_OP_READ_FRAME' type-id='073058e0' mangled-name='abi_ULNA_OP_READ_FRAME' visibility='default' elf-symbol-id='abi_ULNA_OP_READ_FRAME'/>
    <var-decl name='abi_type_ulna_grid_mode' type-id='7caf2462' mangled-name='abi_type_ulna_grid_mode' visibility='default' elf-symbol-id='abi_type_ulna_grid_mode'/>
    <var-decl name='abi_type_ulna_grid_coordinates' type-id='d691b328' mangled-name='abi_type_ulna_grid_coordinates' visibility='default' elf-symbol-id='abi_type_ulna_grid_coordinates'/>
    <var-decl name='abi_type_ulna_grid_border' type-id='0d19671d' mangled-name='abi_type_ulna_grid_border' visibility='default' elf-symbol-id='abi_type_ulna_grid_border'/>
    <var-decl name='abi_type_ulna_grid_sample_attrs' type-id='bbe8c084' mangled-name='abi_type_ulna_grid_sample_attrs' visibility='default' elf-symbol-id='abi_type_ulna_grid_sample_attrs'/>
    <var-decl name='abi_type_ulna_roi_align_attrs' type-id='ae4259dd' mangled-name='abi_type_ulna_roi_align_attrs' visibility='default' elf-symbol-id='abi_type_ulna_roi_align_attrs'/>
    <var-decl name='abi_type_ulna_frame_format' type-id='82d925c3' mangled-name='abi_type_ulna_frame_format' visibility='default' elf-symbol-id='abi_type_ulna_frame_format'/>
    <var-decl name='abi_type_ulna_color_space' type-id='95afdc32' mangled-name='abi_type_ulna_color_space' visibility='default' elf-symbol-id='abi_type_ulna_color_space'/>
    <var-decl name='abi_type_ulna_fit' type-id='322f99c5' mangled-name='abi_type_ulna_fit' visibility='default' elf-symbol-id='abi_type_ulna_fit'/>
    <var-decl name='abi_type_ulna_read_frame_attrs' type-id='5df61d1b' mangled-name='abi_type_ulna_read_frame_attrs' visibility='default' elf-symbol-id='abi_type_ulna_read_frame_attrs'/>
    <var-decl name='abi_ULNA_OP_DFT' type-id='5d4a34de' mangled-name='abi_ULNA_OP_DFT' visibility='default' elf-symbol-id='abi_ULNA_OP_DFT'/>
    <var-decl name='abi_ULNA_OP_MAGNITUDE' type-id='5947effb' mangled-name='abi_ULNA_OP_MAGNITUDE' visibility='default' elf-symbol-id='abi_ULNA_OP_MAGNITUDE'/>
    <var-decl name='abi_type_ulna_dft_attrs' type-id='f28898af' mangled-name='abi_type_ulna_dft_attrs' visibility='default' elf-symbol-id='abi_type_ulna_dft_attrs'/>
    <var-decl name='abi_ULNA_OP_CONV' type-id='b857731f' mangled-name='abi_ULNA_OP_CONV' visibility='default' elf-symbol-id='abi_ULNA_OP_CONV'/>
    <var-decl name='abi_ULNA_OP_CONV_TRANSPOSE' type-id='fc5a1cc2' mangled-name='abi_ULNA_OP_CONV_TRANSPOSE' visibility='default' elf-symbol-id='abi_ULNA_OP_CONV_TRANSPOSE'/>
    <var-decl name='abi_ULNA_OP_POOL' type-id='fc5c5b59' mangled-name='abi_ULNA_OP_POOL' visibility='default' elf-symbol-id='abi_ULNA_OP_POOL'/>
    <var-decl name='abi_ULNA_OP_RESIZE' type-id='b85e2ee4' mangled-name='abi_ULNA_OP_RESIZE' visibility='default' elf-symbol-id='abi_ULNA_OP_RESIZE'/>
    <var-decl name='abi_type_ulna_padding' type-id='8742a837' mangled-name='abi_type_ulna_padding' visibility='default' elf-symbol-id='abi_type_ulna_padding'/>
    <var-decl name='abi_type_ulna_window' type-id='dcf79dd0' mangled-name='abi_type_ulna_window' visibility='default' elf-symbol-id='abi_type_ulna_window'/>
    <var-decl name='abi_type_ulna_weight_layout' type-id='b026a2d9' mangled-name='abi_type_ulna_weight_layout' visibility='default' elf-symbol-id='abi_type_ulna_weight_layout'/>
    <var-decl name='abi_type_ulna_conv_attrs' type-id='2e2544c7' mangled-name='abi_type_ulna_conv_attrs' visibility='default' elf-symbol-id='abi_type_ulna_conv_attrs'/>
    <var-decl name='abi_type_ulna_pool_kind' type-id='3f2344e7' mangled-name='abi_type_ulna_pool_kind' visibility='default' elf-symbol-id='abi_type_ulna_pool_kind'/>
    <var-decl name='abi_type_ulna_pool_attrs' type-id='8e0bb87f' mangled-name='abi_type_ulna_pool_attrs' visibility='default' elf-symbol-id='abi_type_ulna_pool_attrs'/>
    <var-decl name='abi_type_ulna_resize_mode' type-id='8360c0d6' mangled-name='abi_type_ulna_resize_mode' visibility='default' elf-symbol-id='abi_type_ulna_resize_mode'/>
    <var-decl name='abi_type_ulna_coordinates' type-id='12b69051' mangled-name='abi_type_ulna_coordinates' visibility='default' elf-symbol-id='abi_type_ulna_coordinates'/>
    <var-decl name='abi_type_ulna_rounding' type-id='767fe688' mangled-name='abi_type_ulna_rounding' visibility='default' elf-symbol-id='abi_type_ulna_rounding'/>
    <var-decl name='abi_type_ulna_resize_attrs' type-id='67e68261' mangled-name='abi_type_ulna_resize_attrs' visibility='default' elf-symbol-id='abi_type_ulna_resize_attrs'/>
    <var-decl name='abi_type_ulna_quantize_options' type-id='303ddb6a' mangled-name='abi_type_ulna_quantize_options' visibility='default' elf-symbol-id='abi_type_ulna_quantize_options'/>
    <var-decl name='abi_type_ulna_precision' type-id='da041e90' mangled-name='abi_type_ulna_precision' visibility='default' elf-symbol-id='abi_type_ulna_precision'/>
    <var-decl name='abi_type_ulna_layer_report' type-id='ec73f38c' mangled-name='abi_type_ulna_layer_report' visibility='default' elf-symbol-id='abi_type_ulna_layer_report'/>
    <var-decl name='abi_type_ulna_quantize_report' type-id='840b292e' mangled-name='abi_type_ulna_quantize_report' visibility='default' elf-symbol-id='abi_type_ulna_quantize_report'/>
    <var-decl name='abi_type_ulna_queue_options' type-id='7251961a' mangled-name='abi_type_ulna_queue_options' visibility='default' elf-symbol-id='abi_type_ulna_queue_options'/>
    <var-decl name='abi_type_ulna_job_desc' type-id='7ecd760b' mangled-name='abi_type_ulna_job_desc' visibility='default' elf-symbol-id='abi_type_ulna_job_desc'/>
    <var-decl name='abi_type_ulna_variable_kind' type-id='b1684335' mangled-name='abi_type_ulna_variable_kind' visibility='default' elf-symbol-id='abi_type_ulna_variable_kind'/>
    <var-decl name='abi_type_ulna_thread_pool_options' type-id='a4b943d6' mangled-name='abi_type_ulna_thread_pool_options' visibility='default' elf-symbol-id='abi_type_ulna_thread_pool_options'/>
    <var-decl name='abi_type_ulna_status' type-id='7e1b2b26' mangled-name='abi_type_ulna_status' visibility='default' elf-symbol-id='abi_type_ulna_status'/>
    <var-decl name='abi_type_ulna_error' type-id='9a61f5ce' mangled-name='abi_type_ulna_error' visibility='default' elf-symbol-id='abi_type_ulna_error'/>
    <var-decl name='abi_type_ulna_type' type-id='0b90fb74' mangled-name='abi_type_ulna_type' visibility='default' elf-symbol-id='abi_type_ulna_type'/>
    <var-decl name='abi_type_ulna_shape' type-id='de575bcb' mangled-name='abi_type_ulna_shape' visibility='default' elf-symbol-id='abi_type_ulna_shape'/>
    <var-decl name='abi_type_ulna_quant' type-id='86a3d479' mangled-name='abi_type_ulna_quant' visibility='default' elf-symbol-id='abi_type_ulna_quant'/>
    <var-decl name='abi_type_ulna_value' type-id='c0f2f697' mangled-name='abi_type_ulna_value' visibility='default' elf-symbol-id='abi_type_ulna_value'/>
    <var-decl name='abi_type_ulna_log_level' type-id='a7cc6911' mangled-name='abi_type_ulna_log_level' visibility='default' elf-symbol-id='abi_type_ulna_log_level'/>
    <var-decl name='abi_type_ulna_allocator' type-id='c0571a3f' mangled-name='abi_type_ulna_allocator' visibility='default' elf-symbol-id='abi_type_ulna_allocator'/>
    <var-decl name='abi_type_ulna_limits' type-id='4ad395f8' mangled-name='abi_type_ulna_limits' visibility='default' elf-symbol-id='abi_type_ulna_limits'/>
    <var-decl name='abi_type_ulna_runtime_options' type-id='232961e7' mangled-name='abi_type_ulna_runtime_options' visibility='default' elf-symbol-id='abi_type_ulna_runtime_options'/>
    <var-decl name='abi_type_ulna_option' type-id='0db2ca13' mangled-name='abi_type_ulna_option' visibility='default' elf-symbol-id='abi_type_ulna_option'/>
    <var-decl name='abi_type_ulna_handle' type-id='8abf491e' mangled-name='abi_type_ulna_handle' visibility='default' elf-symbol-id='abi_type_ulna_handle'/>
    <var-decl name='abi_type_ulna_pin' type-id='77041f85' mangled-name='abi_type_ulna_pin' visibility='default' elf-symbol-id='abi_type_ulna_pin'/>
    <var-decl name='abi_type_ulna_model_options' type-id='c03365d0' mangled-name='abi_type_ulna_model_options' visibility='default' elf-symbol-id='abi_type_ulna_model_options'/>
    <var-decl name='abi_type_ulna_session_options' type-id='3f738b83' mangled-name='abi_type_ulna_session_options' visibility='default' elf-symbol-id='abi_type_ulna_session_options'/>
    <var-decl name='abi_type_ulna_tolerance' type-id='dc935e19' mangled-name='abi_type_ulna_tolerance' visibility='default' elf-symbol-id='abi_type_ulna_tolerance'/>
    <var-decl name='abi_type_ulna_comparison' type-id='ed5fd2c7' mangled-name='abi_type_ulna_comparison' visibility='default' elf-symbol-id='abi_type_ulna_comparison'/>
    <var-decl name='abi_type_ulna_verdict' type-id='195a4e57' mangled-name='abi_type_ulna_verdict' visibility='default' elf-symbol-id='abi_type_ulna_verdict'/>
    <var-decl name='abi_type_ulna_finding' type-id='348e2daf' mangled-name='abi_type_ulna_finding' visibility='default' elf-symbol-id='abi_type_ulna_finding'/>
    <var-decl name='abi_type_ulna_verify_options' type-id='4c716014' mangled-name='abi_type_ulna_verify_options' visibility='default' elf-symbol-id='abi_type_ulna_verify_options'/>
    <var-decl name='abi_type_ulna_counterpart' type-id='667226ef' mangled-name='abi_type_ulna_counterpart' visibility='default' elf-symbol-id='abi_type_ulna_counterpart'/>
    <function-type size-in-bits='64' id='a25879db'>
      <parameter type-id='f273d45c'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='f4d77aad'>
      <parameter type-id='f6d6b26a'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='e003a3de'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='fe7cde9d'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='44da1483'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='0dbf1c22'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='9b3b543e'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='8bf7e0b0'>
      <parameter type-id='74921caf'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9f7200cf'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='b33aa836'/>
    </function-type>
    <function-type size-in-bits='64' id='f358d07d'>
      <parameter type-id='f5c36fd4'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='82c61586'/>
    </function-type>
    <function-type size-in-bits='64' id='09424a93'>
      <parameter type-id='b9254efc'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='179c4019'/>
    </function-type>
    <function-type size-in-bits='64' id='9b3ae595'>
      <parameter type-id='b9254efc'/>
      <parameter type-id='562089d3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='9b7a7418'/>
    </function-type>
    <function-type size-in-bits='64' id='4e93b613'>
      <parameter type-id='b9254efc'/>
      <parameter type-id='255a06c4'/>
      <return type-id='692510eb'/>
    </function-type>
    <function-type size-in-bits='64' id='f0e9e00b'>
      <parameter type-id='fe7cde9d'/>
      <parameter type-id='b9254efc'/>
      <parameter type-id='b9254efc'/>
      <parameter type-id='b9254efc'/>
      <return type-id='58eb7d32'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='94c77af9'>
      <parameter type-id='74921caf'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='6fcdafdb'>
      <parameter type-id='74921caf'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='85da3424'>
      <parameter type-id='dfe90a68'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='7e02221a'>
      <parameter type-id='dfe90a68'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='fb71228b'>
      <parameter type-id='55cf4a6b'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='2f09cee3'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='f3837e8d'>
      <parameter type-id='51c8932f'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='a3f21dbf'>
      <parameter type-id='7b1b22d7'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='dbfa5781'>
      <parameter type-id='09d29a65'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='cacf0f16'>
      <parameter type-id='b3232a62'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='47e1f19f'>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='b460d5cd'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='31d89029'>
      <parameter type-id='b3232a62'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='e5062e23'/>
    </function-type>
    <function-type size-in-bits='64' id='c5a9969c'>
      <parameter type-id='90421557'/>
      <return type-id='2889f987'/>
    </function-type>
    <function-type size-in-bits='64' id='7b74a74b'>
      <parameter type-id='2b91a01b'/>
      <return type-id='a7569036'/>
    </function-type>
    <function-type size-in-bits='64' id='b9100501'>
      <parameter type-id='dfe90a68'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='4059d979'/>
    </function-type>
    <function-type size-in-bits='64' id='04ac72cd'>
      <parameter type-id='d866a0a0'/>
      <return type-id='0512ab83'/>
    </function-type>
    <function-type size-in-bits='64' id='a6978fba'>
      <parameter type-id='74921caf'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='74921caf'/>
    </function-type>
    <function-type size-in-bits='64' id='f829dfb1'>
      <parameter type-id='dfe90a68'/>
      <return type-id='74921caf'/>
    </function-type>
    <function-type size-in-bits='64' id='287deb50'>
      <parameter type-id='a3b2889f'/>
      <return type-id='74921caf'/>
    </function-type>
    <function-type size-in-bits='64' id='d43c687c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='683dbabf'/>
    </function-type>
    <function-type size-in-bits='64' id='9592031b'>
      <parameter type-id='74921caf'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='f5e78fe6'/>
    </function-type>
    <function-type size-in-bits='64' id='1bf03546'>
      <parameter type-id='74921caf'/>
      <return type-id='fe7cde9d'/>
    </function-type>
    <function-type size-in-bits='64' id='d858e86a'>
      <return type-id='a7fc16c3'/>
    </function-type>
    <function-type size-in-bits='64' id='9bf9a666'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='0dbf1c22'/>
      <return type-id='b9254efc'/>
    </function-type>
    <function-type size-in-bits='64' id='13019485'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b9254efc'/>
    </function-type>
    <function-type size-in-bits='64' id='a354e8fc'>
      <parameter type-id='dfe90a68'/>
      <parameter type-id='fe7cde9d'/>
      <return type-id='13d360fa'/>
    </function-type>
    <function-type size-in-bits='64' id='4dfab646'>
      <parameter type-id='dfe90a68'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='13d360fa'/>
    </function-type>
    <function-type size-in-bits='64' id='3dc33661'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='7d41af58'/>
    </function-type>
    <function-type size-in-bits='64' id='24d5e073'>
      <parameter type-id='dfe90a68'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='09d29a65'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='5cfb3e87'>
      <parameter type-id='7d41af58'/>
      <parameter type-id='9da381c4'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='36f4b093'>
      <parameter type-id='09d29a65'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='591657af'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='09d29a65'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='29dcd4f9'>
      <parameter type-id='74921caf'/>
      <return type-id='bd1c977a'/>
    </function-type>
    <function-type size-in-bits='64' id='54999cb1'>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='7d2144f8'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='889bce3a'/>
      <parameter type-id='be654fb2'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='f13163d2'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='02e181cb'/>
      <parameter type-id='f06bcd43'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='d547e644'>
      <parameter type-id='9ddcd134'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='e02775b9'>
      <parameter type-id='b0569fdd'/>
      <parameter type-id='702ae748'/>
      <parameter type-id='6b38c2ac'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='ac7ee8ae'>
      <parameter type-id='b0569fdd'/>
      <parameter type-id='6b38c2ac'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='ab79cc1b'>
      <parameter type-id='d866a0a0'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='2f70b22a'>
      <parameter type-id='74921caf'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='49109895'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='62432855'>
      <parameter type-id='74921caf'/>
      <parameter type-id='02e181cb'/>
      <parameter type-id='f06bcd43'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='0537dca4'>
      <parameter type-id='74921caf'/>
      <parameter type-id='38af39df'/>
      <parameter type-id='be654fb2'/>
      <parameter type-id='eb49bce5'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='00df5320'>
      <parameter type-id='74921caf'/>
      <parameter type-id='49109895'/>
      <parameter type-id='a06ab1d0'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='6af481e0'>
      <parameter type-id='a132f4de'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='9efecf4b'>
      <parameter type-id='f842e4b5'/>
      <parameter type-id='4aa4b041'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='247378a5'>
      <parameter type-id='55cf4a6b'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='82df08bd'>
      <parameter type-id='88354f00'/>
      <parameter type-id='e988a952'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='eb620286'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='7b860b5f'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='932e8293'/>
      <parameter type-id='b9fb7871'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='80b4f023'>
      <parameter type-id='b9254efc'/>
      <parameter type-id='b9254efc'/>
      <parameter type-id='de575bcb'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='a4873547'>
      <parameter type-id='0398ff95'/>
      <parameter type-id='781ade1d'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='3bd66ebc'>
      <parameter type-id='7d41af58'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='d4f2207e'/>
      <parameter type-id='ed5fd2c7'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='8433e4f5'>
      <parameter type-id='3be38e0e'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='b9254efc'/>
      <parameter type-id='6b38c2ac'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='5761d078'>
      <parameter type-id='3be38e0e'/>
      <parameter type-id='6d28f373'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='1d1e4174'>
      <parameter type-id='3be38e0e'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='0b2ce32e'>
      <parameter type-id='3be38e0e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='a52c1111'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='fe7cde9d'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='a99947b5'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='bdf1e809'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='5b51f405'>
      <parameter type-id='ee9ffd23'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='ea2de0c2'>
      <parameter type-id='ee9ffd23'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='39fe8b56'>
      <parameter type-id='ee9ffd23'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='5b07a742'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='5774f6d2'>
      <parameter type-id='ee9ffd23'/>
      <parameter type-id='1f526493'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='08808266'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='dfc92ef6'>
      <parameter type-id='ee9ffd23'/>
      <parameter type-id='4aafb922'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='87b435d3'>
      <parameter type-id='ee9ffd23'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='72ca1d18'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='472eb409'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='85586513'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='13956559'/>
      <parameter type-id='13956559'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='91bbe513'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='11359a9b'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='e7875e24'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='9bd742ee'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='0dc28e9f'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='4c0fe988'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='d490a24a'/>
      <parameter type-id='4aafb922'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='4ef055f9'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='d490a24a'/>
      <parameter type-id='1da311df'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='a94c9742'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='be654fb2'/>
      <parameter type-id='4aafb922'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='44494455'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='515f0e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='aff5637b'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='db263c66'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='059aa60f'>
      <parameter type-id='9afa88ec'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b9254efc'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='95a0dfaf'>
      <parameter type-id='c3f5c419'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='e457ad3d'>
      <parameter type-id='279f13bb'/>
      <parameter type-id='98653653'/>
      <parameter type-id='aedb552b'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='8bae940b'>
      <parameter type-id='279f13bb'/>
      <parameter type-id='be1c960c'/>
      <parameter type-id='5541b68e'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='0177bc0a'>
      <parameter type-id='8003fdb0'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='8fc0aef1'>
      <parameter type-id='cd23fb71'/>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='f90c6e12'/>
      <parameter type-id='aee3dc49'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='deea8fa2'>
      <parameter type-id='dab04c8c'/>
      <parameter type-id='2889f987'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='0328cd3b'>
      <parameter type-id='dab04c8c'/>
      <parameter type-id='50ea250a'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='d48da361'>
      <parameter type-id='dab04c8c'/>
      <parameter type-id='be654fb2'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='6e88497b'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='5922ef6e'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='74921caf'/>
      <parameter type-id='48abb311'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='5ebacc6e'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='a7fc16c3'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='375bf53e'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='7766f5ab'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='2364c799'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='3be38e0e'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='d53785e2'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='7e296f77'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b9254efc'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='2c5564c1'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='3be38e0e'/>
      <parameter type-id='8f92235e'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='55c9f9be'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='89540e8e'>
      <parameter type-id='5ac0ef8d'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='15eded74'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='702ae748'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='50b278bf'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80606903'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='41d10ce1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='fe7cde9d'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='2e844be4'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='13d360fa'/>
      <parameter type-id='0dbf1c22'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='829ea43c'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='dc17682c'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='172a16f3'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4607a300'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='d39d50f0'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='69f5cf08'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='ca7749ad'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='f4e9bf9b'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='1ca3d05b'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='a0768c48'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='8f3d3ebf'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='889bce3a'/>
      <parameter type-id='be654fb2'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='420e8957'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='02e181cb'/>
      <parameter type-id='f06bcd43'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='1af52b08'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='7408d286'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='d2471060'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='df51798d'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='63e171df'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='7cbdeaf9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9a61f5ce'/>
      <return type-id='7b1b22d7'/>
    </function-type>
    <function-type size-in-bits='64' id='c7d197d4'>
      <parameter type-id='74921caf'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='ce435d78'/>
    </function-type>
    <function-type size-in-bits='64' id='61bf4a7c'>
      <parameter type-id='b9254efc'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='db7d07ef'>
      <parameter type-id='b59d7dce'/>
      <return type-id='b3232a62'/>
    </function-type>
    <function-type size-in-bits='64' id='9a9ed201'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='c894953d'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='16388046'>
      <parameter type-id='d866a0a0'/>
      <return type-id='b7cf3fd0'/>
    </function-type>
    <function-type size-in-bits='64' id='a544f9f2'>
      <parameter type-id='74921caf'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='515f0e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='7f1393b2'>
      <parameter type-id='83b2b20f'/>
      <return type-id='5182aa51'/>
    </function-type>
    <function-type size-in-bits='64' id='3f077898'>
      <parameter type-id='74921caf'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='c9cf0075'>
      <parameter type-id='dfe90a68'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='e5b9f01c'>
      <parameter type-id='55cf4a6b'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='e0231644'>
      <parameter type-id='a3b2889f'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='ab1edeb1'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='0faed8ca'>
      <parameter type-id='09d29a65'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='38ca813f'>
      <parameter type-id='09d29a65'/>
      <parameter type-id='9da381c4'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='2ea97d28'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9c313c2d'/>
    </function-type>
    <function-type size-in-bits='64' id='4daa51a6'>
      <parameter type-id='74921caf'/>
      <parameter type-id='dfe90a68'/>
      <parameter type-id='a4ee35ac'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='6f0cdf7d'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='a9b2599e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='96ffcec3'>
      <parameter type-id='a3b2889f'/>
      <parameter type-id='65d5e63c'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='57966305'>
      <parameter type-id='7d41af58'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='f2427cbb'>
      <parameter type-id='3be38e0e'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='acfd4bde'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='fe7cde9d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e11540f5'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='0dbf1c22'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='cf9df73c'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='116e8430'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='d8fbd4f4'>
      <parameter type-id='ee9ffd23'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='26163839'>
      <parameter type-id='9afa88ec'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5a1299f6'>
      <parameter type-id='c3f5c419'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c130f864'>
      <parameter type-id='279f13bb'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0d7d50a2'>
      <parameter type-id='cd23fb71'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='49979709'>
      <parameter type-id='dab04c8c'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9d981561'>
      <parameter type-id='b7cf3fd0'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='ab860197'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='77ec5f89'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='601212d7'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='72cb3b5d'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='984d830a'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='d073e77e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='6255b0a3'>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='58a3a52a'>
      <parameter type-id='5ac0ef8d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e7c2abac'>
      <parameter type-id='5ac0ef8d'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='7d41af58'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='71c4f897'>
      <parameter type-id='5ac0ef8d'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='9da381c4'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b745fca3'>
      <parameter type-id='5ac0ef8d'/>
      <parameter type-id='7d41af58'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='baf60e2e'>
      <parameter type-id='35f02fa5'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='eafcc4cd'>
      <parameter type-id='5182aa51'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='676ca82e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5c909977'>
      <parameter type-id='5182aa51'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='676ca82e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b82c546b'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c50c6191'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='d9deea63'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='dbd64c2c'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='2653dd79'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='0a2f42d6'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='820a1a2c'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='502ab339'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='498a3547'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='dbf853ec'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='116e8430'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='f440d851'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b7cf3fd0'/>
      <parameter type-id='5f7e15f9'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='609191f2'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='d6d96b11'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b263ae30'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7c5064e4'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c039af2e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='65c9a2a8'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='621ee3a9'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='a533769e'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='ed5027ba'>
      <parameter type-id='83b2b20f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='372c10fc'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
